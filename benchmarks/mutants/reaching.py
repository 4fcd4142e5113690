"""The graphs that reach a mutant, as `run --changed` picks them, with the likeliest to show it first."""

import heapq
import pickle
import re
import zlib
from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from benchmarks.mutants.drawing import Mutant
from conformance._data.status import REFERENCE
from conformance._execution.cache.store import Store, digest
from conformance._history.changed.edits import Difference
from conformance._history.changed.reach import Touch
from conformance._history.changed.source import Source
from conformance._history.changed.spreading import Spread, reach_of
from conformance._history.changed.tracer import Tracer, by_file, run_on
from conformance._history.changed.tracing.trace import Trace, Traces, overlap
from conformance._sources.catalog.loading import CaseGraph

TRACED = (REFERENCE, "numba", "jax", "mlx")
# Where the reference is reached too, it tries this many graphs for each of a JIT backend's, after a start.
_JIT_COST, _HEAD_START = 6, 30


@dataclass(frozen=True)
class Candidate:
    graph: CaseGraph
    backend: str
    # If the mutant reaches only the building or rewriting of the graph: its digest without the mutant.
    shaped: str | None


def spread_of(mutant: Mutant, source: Source, ops: Collection[str]) -> Spread:
    mutated = Source(source.files | {mutant.path: mutant.text})
    return reach_of(Difference.between(source, mutated), ops)


def traces_of(
    graphs: Sequence[CaseGraph], backend: str, tracer: Tracer, store: Store, paths: Collection[str]
) -> Traces:
    """Kept by the graph's id, through edits to the catalog. A stale trace can lose a catch, not make one."""

    def key(graph: CaseGraph) -> str:
        return digest(tracer.settings.pytensor.source, backend, graph.path.name)

    def kept(graph: CaseGraph) -> Traces:
        stored = store.get(key(graph))
        return pickle.loads(zlib.decompress(stored)) if stored else Traces()

    traces, graphs = Traces(), run_on(backend, graphs)
    for group in by_file(graphs):
        traces.update(kept(group[0]).within(paths))
    missing = [graph for graph in graphs if graph.id not in traces.by_graph]
    for group, found in tracer.trace(missing, backend, "once for all mutants"):
        traces.update(found.within(paths))
        found.update(kept(group[0]))
        store.put(key(group[0]), zlib.compress(pickle.dumps(found), 3))
    return traces


def candidates(
    mutant: Mutant, spread: Spread, graphs: Sequence[CaseGraph], traces: dict[str, Traces]
) -> list[Candidate]:
    reach, turns = spread.reach, list[tuple[int, Candidate]]()
    concerned = [backend for backend in traces if reach.backends & {None, backend}]
    for backend in concerned:
        spread.ran_once(traces[backend].once)
    for backend in concerned:
        known = traces[backend].by_graph
        touches = {graph: reach.touch(known[graph.id], backend) for graph in run_on(backend, graphs)}
        reached = {graph: known[graph.id] or Trace() for graph, touch in touches.items() if touch}
        for position, graph in enumerate(_in_order(mutant, reached)):
            shaped = reached[graph].graphs if touches[graph] == Touch.SHAPING else None
            turn = position if backend == REFERENCE else _HEAD_START + _JIT_COST * position
            turns.append((turn, Candidate(graph, backend, shaped)))
    return [candidate for _, candidate in sorted(turns, key=lambda turn: turn[0])]


def _in_order(mutant: Mutant, reached: dict[CaseGraph, Trace]) -> Iterator[CaseGraph]:
    """The nearest first; among those, the least like the graphs before it; then by name, and by size."""
    graphs, seen = list(reached), Counter[Hashable]()
    traits = [_traits(mutant, graph, trace) for graph, trace in reached.items()]
    queue = [
        (_distance(mutant, trace), 0.0, (-_words_in_common(mutant, graph), len(trace.ops)), n)
        for n, (graph, trace) in enumerate(reached.items())
    ]
    heapq.heapify(queue)
    while queue:
        distance, likeness, size, n = heapq.heappop(queue)
        if (now := sum(bool(seen[trait]) for trait in traits[n]) + seen[traits[n][0]]) > likeness:
            heapq.heappush(queue, (distance, now, size, n))
        else:
            seen.update(traits[n])
            yield graphs[n]


def _distance(mutant: Mutant, trace: Trace) -> int:
    """0 if the graph executes the statement, and more for each function around it that it only defines.

    A trace does not reach into Numba's intrinsics. There, a graph that runs code beside it is nearer.
    """
    lines, place = trace.lines, mutant.place
    near = [place.own_lines, *(function.lines for function in reversed(place.functions))]
    is_beside = any(PurePosixPath(path).parent == PurePosixPath(mutant.path).parent for path in lines)
    return next((n for n, wanted in enumerate(near) if overlap(wanted, lines)), len(near) + (not is_beside))


def _words_in_common(mutant: Mutant, graph: CaseGraph) -> int:
    """Such as `csc` and `dense`, or `qz` and `complex`."""
    in_code, in_id = (set(re.findall("[a-z]+", name.lower())) for name in (mutant.function, graph.id))
    return len(in_code & in_id)


def _traits(mutant: Mutant, graph: CaseGraph, trace: Trace) -> list[Hashable]:
    """Its case; the way that it takes through the function, and through the file; and its variant."""
    executed = trace.lines.get(mutant.path, 0)
    in_function = executed & mutant.place.functions[0].lines[mutant.path]
    variant = frozenset(re.findall(r"(?:^|\+)(\w+)\b(?!:)", graph.label))
    return [(graph.path, graph.case_name), ("function", in_function), ("file", executed), variant]
