"""The statements of a backend's dispatch that no graph executes."""

import ast
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from conformance._execution.adapters.dry_runs import DRY_RUNS
from conformance._history.changed.checkout import Files
from conformance._history.changed.edits import Difference
from conformance._history.changed.kept_traces import KeptTraces
from conformance._history.changed.source import Source
from conformance._history.changed.tracer import Tracer, run_on
from conformance._history.changed.tracing.trace import Traces
from conformance._history.changed.unexecuted import ChangedLines
from conformance._sources.catalog.loading import CaseGraph


@dataclass(frozen=True)
class FileLines:
    """Counts of the statements inside its functions."""

    path: str
    executed: int
    # In a function that went to a compiler, which does not tell what it executes.
    compiled: int
    # Never executed: those that raise, and the rest.
    raising: int
    unexecuted: int
    # Where the last two are, as in pytensor/link/jax/dispatch/sort.py:12-14, 20.
    where: str | None


def trace_dispatch(graphs: Sequence[CaseGraph], backend: str, tracer: Tracer, files: Files) -> Traces:
    # Which lines of a closure run depends on the sample, but only where a dry run calls it.
    every_sample, graphs = backend in DRY_RUNS, run_on(backend, graphs)
    kept = KeptTraces(tracer.settings, backend, files, every_sample)
    traces = kept.recall(graphs, tracer.whole, _dispatch_of(backend, files))
    missing = [graph for graph in graphs if graph.id not in traces.by_graph]
    for group, found in tracer.trace(missing, backend, "for the lines of its dispatch", every_sample):
        kept.keep(group, tracer.whole, found)
        traces.update(found)
    return traces


def lines_by_file(backend: str, files: Files, traces: Traces, ops: Collection[str]) -> list[FileLines]:
    """As if the whole dispatch were an edit that added it."""
    paths = _dispatch_of(backend, files)
    without = Source({path: text for path, text in files.items() if path not in paths})
    lines = ChangedLines(Difference.between(without, Source(files)), ops)
    statements = lines.waiting
    lines.executed(traces.lines)
    found = []
    for path in paths:
        total, compiled, waiting = (
            [place for place in places if place.path == path]
            for places in (statements, lines.compiled, lines.waiting)
        )
        raising = sum(isinstance(place.node, ast.Raise) for place in waiting)
        executed, where = len(total) - len(compiled) - len(waiting), next(iter(lines.ranges(waiting)), None)
        found += [FileLines(path, executed, len(compiled), raising, len(waiting) - raising, where)] * bool(
            total
        )
    return found


def _dispatch_of(backend: str, files: Files) -> list[str]:
    return sorted(p for p in files if p.startswith(f"link/{backend}/dispatch/") and p.endswith(".py"))
