"""Traces the chosen graphs after the edit: which still come out the same, and which lines none executes."""

from collections.abc import Collection, Sequence
from contextlib import closing
from dataclasses import dataclass

from conformance._catalog.loading import CaseGraph
from conformance._changed.choosing import Choice
from conformance._changed.edits import Difference
from conformance._changed.source import JIT_BACKENDS, backend_of
from conformance._changed.tracer import Tracer
from conformance._changed.unexecuted import ChangedLines
from conformance._model.status import REFERENCE
from conformance._runner.settings import Settings


@dataclass(frozen=True)
class Plan:
    # By graph: the backends that the edit can affect.
    rows: dict[str, list[str]]
    # How many graphs were chosen from, and how many of them were built and rewritten to the same again.
    graphs: int
    unchanged: int
    # Changed lines that no graph executes, and those in functions that went to a compiler.
    unexecuted: list[str]
    compiled: list[str]
    notes: list[str]
    has_effect: bool


def confirm(
    choice: Choice,
    difference: Difference,
    graphs: Sequence[CaseGraph],
    settings: Settings,
    cores: int,
    ops: Collection[str],
) -> Plan:
    """Runs on the edited PyTensor."""
    tracer, changed = Tracer(settings, cores, choice.whole), ChangedLines(difference, ops)

    def among(names: Collection[str]) -> list[CaseGraph]:
        return [graph for graph in graphs if graph.id in names]

    for backend, before in choice.doubtful.items():
        pending = among(before.keys() - choice.reached.get(REFERENCE, set()))
        for _, traces in tracer.trace(pending, backend, "after the edit", backend == REFERENCE):
            changed.executed(traces.lines)
            choice.reached[backend] |= {
                name for name, trace in traces.by_graph.items() if not trace or trace.graphs != before[name]
            }
    for backend in (REFERENCE, *JIT_BACKENDS):
        if changed.could_run_on(backend):
            pending = among(choice.reached.get(backend, ()))
            with closing(tracer.trace(pending, backend, "for the new lines", every_sample=True)) as groups:
                for _, traces in groups:
                    changed.executed(traces.lines)
                    if not changed.could_run_on(backend):
                        break
    rows = {graph.id: on for graph in graphs if (on := choice.backends_for(graph.id, settings.backends))}
    _start_the_others(difference, settings, {backend for on in rows.values() for backend in on})
    doubtful = {name for before in choice.doubtful.values() for name in before}
    return Plan(
        rows,
        graphs=len(graphs),
        unchanged=len(doubtful - rows.keys()),
        unexecuted=changed.ranges(changed.waiting),
        compiled=changed.ranges(changed.compiled),
        notes=choice.notes,
        has_effect=choice.has_effect or bool(changed.waiting),
    )


def _start_the_others(difference: Difference, settings: Settings, running: Collection[str]) -> None:
    """An edit that reaches none of a backend's graphs can still keep it from importing."""
    edited = {backend_of(path) for path in difference.paths}
    for backend in JIT_BACKENDS:
        if backend in settings.backends and backend not in running and edited & {None, backend}:
            with closing(settings.executor()) as executor:
                list(executor.ask(backend, "builtins:tuple"))
