"""Traces the chosen graphs after the edit: which still come out the same, and which lines none executes."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import closing
from dataclasses import dataclass, field

from conformance._data.status import REFERENCE, compiled, is_uncompiled
from conformance._history.changed.choosing import Choice
from conformance._history.changed.edits import Difference
from conformance._history.changed.source import JIT_BACKENDS, backend_of
from conformance._history.changed.tracer import Tracer, TraceTimeLimits, run_on
from conformance._history.changed.tracing.trace import Traces
from conformance._history.changed.unexecuted import ChangedLines
from conformance._runner.settings import Settings
from conformance._sources.catalog.loading import CaseGraph


@dataclass
class Plan:
    # How many graphs there are to choose from.
    graphs: int
    # By backend: the graphs that have been examined.
    examined: dict[str, set[str]]
    # The graphs that the edit touches only while they are built or rewritten.
    reshaped: set[str] = field(default_factory=set)
    # By graph: the backends that the edit can affect.
    rows: dict[str, list[str]] = field(default_factory=dict)
    # Changed lines that no graph executes, and those in functions that went to a compiler.
    unexecuted: list[str] = field(default_factory=list)
    compiled: list[str] = field(default_factory=list)
    # The edit lies in statements of functions alone, and these are all of them.
    executed_nothing: bool = False
    # Some graph that runs may execute them, but was not traced in time.
    untraced: bool = False
    notes: list[str] = field(default_factory=list)
    has_effect: bool = False
    # Graphs that the edit reaches, and for which time ran out.
    late: int = 0

    @property
    def is_whole(self) -> bool:
        return all(len(graphs) == self.graphs for graphs in self.examined.values())

    @property
    def unchanged(self) -> int:
        """How many were built and rewritten to the same again."""
        return len(self.reshaped - self.rows.keys())

    def needed(self, edited: Collection[str]) -> set[str]:
        """Those that have to run if chosen: the `edited`, and C unless graphs are only reshaped."""
        changes_more = any(
            is_uncompiled(on[0]) for graph, on in self.rows.items() if graph not in self.reshaped
        )
        return {*edited, *[REFERENCE] * changes_more} & self.examined.keys()

    def keep_only(self, ran: Collection[tuple[str, str]]) -> None:
        """A graph for which time ran out has not been examined."""
        late = {
            graph: left
            for graph, on in self.rows.items()
            if (left := {b for b in on if (graph, b) not in ran})
        }
        for backend, graphs in self.examined.items():
            graphs -= {
                graph for graph, left in late.items() if backend in left or left >= {*self.rows[graph]}
            }
        kept = {
            graph: [backend for backend in on if (graph, backend) in ran] for graph, on in self.rows.items()
        }
        self.rows = {graph: on for graph, on in kept.items() if on}
        self.reshaped -= late.keys()
        self.late = len(late)


class Confirmer:
    """Runs on the edited PyTensor. Its plan grows with each round of graphs."""

    def __init__(self, difference: Difference, graphs: int, tracer: Tracer, ops: Collection[str]) -> None:
        self._difference, self._tracer = difference, tracer
        self._changed = ChangedLines(difference, ops)
        self._plan = Plan(graphs, {backend: set() for backend in tracer.settings.backends})
        # Every backend is judged against the reference, so what reaches that reaches all.
        self._on_reference: set[str] = set()
        # By backend and graph: what it was built and rewritten to, or None if it could not be traced.
        self._digests = defaultdict[str, dict[str, str | None]](dict)
        # By backend: the graphs that are to run. They are traced as time allows, for the lines they execute.
        self._to_run = defaultdict[str, list[CaseGraph]](list)

    def confirm(
        self,
        choice: Choice,
        graphs: Sequence[CaseGraph],
        backends: Sequence[str],
        time_limits: TraceTimeLimits,
    ) -> Plan:
        """A graph has been examined on the reference no later than on any other backend."""
        plan, changed = self._plan, self._changed
        self._on_reference |= choice.reached.get(REFERENCE, set())
        graphs = [graph for graph in graphs if graph.id not in choice.left]
        self._settle_doubts(choice, graphs, time_limits)
        idle = {backend for backend in backends if not plan.examined[backend]}
        for backend in backends:
            reached = self._on_reference | choice.reached.get(compiled(backend), set())
            plan.examined[backend] |= {graph.id for graph in graphs}
            for graph in graphs:
                if graph.id in reached and graph.runs_on(backend):
                    plan.rows.setdefault(graph.id, []).append(backend)
                    self._to_run[compiled(backend)].append(graph)
                    idle.discard(backend)
            if (traced := compiled(backend)) in (REFERENCE, *JIT_BACKENDS) and changed.could_run_on(traced):
                self._trace_whole(
                    run_on(traced, self._to_run[traced]), traced, time_limits, until_all_ran=True
                )
        _start(self._difference, self._tracer.settings, idle)
        plan.reshaped.update(*choice.doubtful.values())
        plan.unexecuted, plan.compiled = changed.ranges(changed.waiting), changed.ranges(changed.compiled)
        plan.executed_nothing = changed.is_all_waiting
        plan.untraced = any(
            graph.id not in self._digests[backend]
            for backend in (REFERENCE, *JIT_BACKENDS)
            if changed.could_run_on(backend)
            for graph in run_on(backend, self._to_run[backend])
        )
        plan.notes = list(dict.fromkeys([*plan.notes, *choice.notes]))
        plan.has_effect |= choice.has_effect or bool(changed.waiting)
        return plan

    def trace_ahead(
        self, graphs: Sequence[CaseGraph], backends: Sequence[str], time_limits: TraceTimeLimits
    ) -> None:
        """While the other side traces them too. This pays for the nearest graphs: most are reached."""
        for backend in backends:
            if backend == REFERENCE or self._changed.could_run_on(backend):
                self._trace_whole(
                    run_on(backend, graphs), backend, time_limits, until_all_ran=backend != REFERENCE
                )

    def _settle_doubts(
        self, choice: Choice, graphs: Sequence[CaseGraph], time_limits: TraceTimeLimits
    ) -> None:
        """A graph that is not traced in time may have changed, and so runs."""
        for backend, before in choice.doubtful.items():
            pending = [g for g in graphs if g.id in before and g.id not in self._on_reference]
            if backend == REFERENCE:
                self._trace_whole(pending, backend, time_limits, until_all_ran=False)
                after = self._digests[backend]
            else:  # as before the edit, with one sample
                after = {}
                for _, traces in self._tracer.trace(
                    pending, backend, "after the edit", time_limits=time_limits
                ):
                    after |= self._noted(traces)
            choice.reached[backend] |= {g.id for g in pending if after.get(g.id) != before[g.id]}
            self._on_reference |= choice.reached.get(REFERENCE, set())

    def _trace_whole(
        self, graphs: Sequence[CaseGraph], backend: str, time_limits: TraceTimeLimits, until_all_ran: bool
    ) -> None:
        """With every sample, and no graph twice. It may stop once each changed line has been executed."""
        pending = [graph for graph in graphs if graph.id not in self._digests[backend]]
        groups = self._tracer.trace(
            pending, backend, "after the edit", every_sample=True, time_limits=time_limits
        )
        with closing(groups):
            for _, traces in groups:
                self._digests[backend] |= self._noted(traces)
                if until_all_ran and not self._changed.could_run_on(backend):
                    return

    def _noted(self, traces: Traces) -> dict[str, str | None]:
        self._changed.executed(traces.lines)
        return {name: trace.graphs if trace else None for name, trace in traces.by_graph.items()}


def _start(difference: Difference, settings: Settings, idle: Collection[str]) -> None:
    """An edit that reaches none of a backend's graphs can still keep it from importing."""
    edited = {backend_of(path) for path in difference.paths}
    for backend in JIT_BACKENDS:
        if backend in idle and edited & {None, backend}:
            with closing(settings.executor()) as executor:
                list(executor.ask(backend, "builtins:tuple"))
