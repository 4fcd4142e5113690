"""Traces the chosen graphs after the edit: which still come out the same, and which lines none executes."""

from collections.abc import Collection, Sequence
from contextlib import closing
from dataclasses import dataclass, field

from conformance._catalog.loading import CaseGraph
from conformance._changed.choosing import Choice
from conformance._changed.edits import Difference
from conformance._changed.source import JIT_BACKENDS, backend_of
from conformance._changed.tracer import Tracer
from conformance._changed.unexecuted import ChangedLines
from conformance._model.status import REFERENCE
from conformance._runner.settings import Settings


@dataclass
class Plan:
    # How many graphs there are to choose from.
    graphs: int
    # How many have been examined, and how many of those were built and rewritten to the same again.
    examined: int = 0
    unchanged: int = 0
    # By graph: the backends that the edit can affect.
    rows: dict[str, list[str]] = field(default_factory=dict)
    # Changed lines that no graph executes, and those in functions that went to a compiler.
    unexecuted: list[str] = field(default_factory=list)
    compiled: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    has_effect: bool = False

    @property
    def is_whole(self) -> bool:
        return self.examined == self.graphs

    def keep_only(self, ran: Collection[str]) -> None:
        """A graph for which time ran out has not been examined."""
        rows = {graph: backends for graph, backends in self.rows.items() if graph in ran}
        self.examined, self.rows = self.examined - len(self.rows) + len(rows), rows


class Confirmer:
    """Runs on the edited PyTensor. Its plan grows with each round of graphs."""

    def __init__(
        self, difference: Difference, graphs: int, settings: Settings, cores: int, ops: Collection[str]
    ) -> None:
        self._difference, self._settings, self._cores = difference, settings, cores
        self._changed, self._plan = ChangedLines(difference, ops), Plan(graphs)

    def confirm(self, choice: Choice, graphs: Sequence[CaseGraph]) -> Plan:
        plan, changed, backends = self._plan, self._changed, self._settings.backends
        self._trace(choice, graphs)
        rows = {graph.id: on for graph in graphs if (on := choice.backends_for(graph.id, backends))}
        if not plan.examined:
            running = {backend for on in rows.values() for backend in on}
            _start_the_others(self._difference, self._settings, running)
        plan.examined += len(graphs)
        plan.unchanged += len({name for before in choice.doubtful.values() for name in before} - rows.keys())
        plan.rows |= rows
        plan.unexecuted, plan.compiled = changed.ranges(changed.waiting), changed.ranges(changed.compiled)
        plan.notes = list(dict.fromkeys([*plan.notes, *choice.notes]))
        plan.has_effect |= choice.has_effect or bool(changed.waiting)
        return plan

    def _trace(self, choice: Choice, graphs: Sequence[CaseGraph]) -> None:
        tracer, changed = Tracer(self._settings, self._cores, choice.whole), self._changed

        def among(names: Collection[str]) -> list[CaseGraph]:
            return [graph for graph in graphs if graph.id in names]

        for backend, before in choice.doubtful.items():
            pending = among(before.keys() - choice.reached.get(REFERENCE, set()))
            for _, traces in tracer.trace(pending, backend, "after the edit", backend == REFERENCE):
                changed.executed(traces.lines)
                choice.reached[backend] |= {
                    name
                    for name, trace in traces.by_graph.items()
                    if not trace or trace.graphs != before[name]
                }
        for backend in (REFERENCE, *JIT_BACKENDS):
            if changed.could_run_on(backend):
                pending = among(choice.reached.get(backend, ()))
                with closing(
                    tracer.trace(pending, backend, "for the new lines", every_sample=True)
                ) as groups:
                    for _, traces in groups:
                        changed.executed(traces.lines)
                        if not changed.could_run_on(backend):
                            break


def _start_the_others(difference: Difference, settings: Settings, running: Collection[str]) -> None:
    """An edit that reaches none of a backend's graphs can still keep it from importing."""
    edited = {backend_of(path) for path in difference.paths}
    for backend in JIT_BACKENDS:
        if backend in settings.backends and backend not in running and edited & {None, backend}:
            with closing(settings.executor()) as executor:
                list(executor.ask(backend, "builtins:tuple"))
