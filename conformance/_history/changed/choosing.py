"""Chooses the graphs and backends that an edit reaches, from their traces before the edit."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from conformance._data.status import REFERENCE, compiled
from conformance._execution.adapters.registry import backend_named
from conformance._history.changed.checkout import Files
from conformance._history.changed.edits import Difference
from conformance._history.changed.kept_traces import KeptTraces
from conformance._history.changed.reach import Reach, Touch
from conformance._history.changed.source import JIT_BACKENDS, backend_of
from conformance._history.changed.spreading import reach_of
from conformance._history.changed.tracer import Tracer, TraceTimeLimits, run_on
from conformance._history.changed.tracing.trace import Traces
from conformance._sources.catalog.loading import CaseGraph


@dataclass
class Choice:
    """By traced backend. The reference's trace also stands for PyTensor's other linkers and the referee."""

    # The graphs that were not traced in time, and so have not been examined. Some are slow themselves.
    left: set[str] = field(default_factory=set)
    slow: set[str] = field(default_factory=set)
    # The graphs that must run.
    reached: dict[str, set[str]] = field(default_factory=dict)
    # The graphs that it reaches only while they are built or rewritten, with the digests from before.
    doubtful: dict[str, dict[str, str]] = field(default_factory=dict)
    # Where it could not tell.
    notes: list[str] = field(default_factory=list)
    # The edit changes code that could run.
    has_effect: bool = False


def traced_among(backends: Collection[str], reach: Reach) -> list[str]:
    return [
        name
        for name in (REFERENCE, *JIT_BACKENDS)
        if name in map(compiled, backends) and reach.backends & {None, name}
    ]


def choose(
    difference: Difference,
    graphs: Sequence[CaseGraph],
    backends: Sequence[str],
    tracer: Tracer,
    ops: Collection[str],
    time_limits: TraceTimeLimits,
) -> Choice:
    """Runs on the PyTensor from before the edit. `ops` are the names of the Op classes of both sides."""
    spread = reach_of(difference, ops)
    reach, everyone = spread.reach, {graph.id for graph in graphs}
    choice, concerned, traces = Choice(has_effect=bool(reach.backends)), traced_among(backends, reach), {}
    for backend in concerned:
        if not reach.takes_all(backend):
            wanted = [graph for graph in run_on(backend, graphs) if graph.id not in choice.left]
            traces[backend] = _traces(difference.old.files, reach, wanted, backend, tracer, time_limits)
            spread.ran_once(traces[backend].once)
            choice.left |= {graph.id for graph in wanted} - traces[backend].by_graph.keys()
        if backend == REFERENCE and backend in traces:  # what reaches it runs on the others in any case
            known = traces[backend].by_graph
            graphs = [
                g for g in graphs if g.id not in known or reach.touch(known[g.id], backend) != Touch.RUNNING
            ]
    everyone -= choice.left
    choice.slow = choice.left & tracer.slow
    for backend in concerned:
        if reach.takes_all(backend):
            choice.reached[backend] = everyone
            continue
        known = {name: trace for name, trace in traces[backend].by_graph.items() if name in everyone}
        touches = {name: reach.touch(trace, backend) for name, trace in known.items()}
        choice.reached[backend] = {name for name in known if touches[name] == Touch.RUNNING}
        choice.doubtful[backend] = {
            name: trace.graphs for name, trace in known.items() if trace and touches[name] == Touch.SHAPING
        }
        if lost := [name for name, trace in known.items() if trace is None]:
            choice.notes.append(f"Cannot trace {', '.join(lost)} on {backend}, which will run in any case.")
    for backend in backends:
        if (
            reach.backends
            and compiled(backend) not in JIT_BACKENDS
            and not backend_named(compiled(backend)).beside_reference
        ):
            choice.reached[backend] = everyone
            choice.notes.append(f"Cannot trace the backend {backend}, so every graph runs on it.")
    choice.notes += _doubts(reach)
    edited = {backend_of(path) for path in difference.paths}
    choice.notes += [
        f"The edits to link/{backend} are not checked: that backend is not installed, or not chosen."
        for backend in JIT_BACKENDS
        if backend in edited and backend not in tracer.settings.backends
    ]
    return choice


def _doubts(reach: Reach) -> list[str]:
    if None in reach.everything:
        return [f"Cannot tell what it reaches, so every graph runs: {reach.everything[None]}."]
    return [
        f"Cannot tell what it reaches, so every graph runs on {backend}: {why}."
        for backend, why in reach.everything.items()
    ] + [f"Cannot tell what it reaches, so every graph is rewritten again: {reach.reshaping}."] * bool(
        reach.reshaping
    )


def _traces(
    files: Files,
    reach: Reach,
    graphs: Sequence[CaseGraph],
    backend: str,
    tracer: Tracer,
    time_limits: TraceTimeLimits,
) -> Traces:
    kept = KeptTraces(tracer.settings, backend, files)
    traces = kept.recall(graphs, tracer.whole, reach.lines)
    missing = [graph for graph in graphs if graph.id not in traces.by_graph]
    for group, found in tracer.trace(missing, backend, "before the edit", backend == REFERENCE, time_limits):
        kept.keep(group, tracer.whole, found)
        traces.update(found.within(reach.lines))
    return traces
