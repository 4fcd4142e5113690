"""Writes the catalog's order and its index, from a full run and traces of the pinned PyTensor.

Each next graph adds the most per second: lines of a dispatch, lines that build or rewrite it, and Ops
with another variant or kind of sample. The quick tier ends where its seconds are spent.
"""

import argparse
import heapq
import sys
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from pathlib import Path

from benchmarks.mutants.reaching import TRACED, traces_of
from conformance._data.row import Row
from conformance._data.status import REFERENCE
from conformance._execution.cache.fingerprint import pytensor_folder
from conformance._execution.cache.store import Store
from conformance._history.changed.checkout import files_in
from conformance._history.changed.source import Function, Source, backend_of
from conformance._history.changed.tracer import Tracer
from conformance._history.changed.tracing.trace import Lines, Trace, include
from conformance._reports import storage
from conformance._runner.settings import Settings
from conformance._sources.catalog import order
from conformance._sources.catalog.selection import Selection, select

# For each thing that a graph can add, a bit for each of its parts: the lines of a file, or just one.
Gains = dict[Hashable, int]
# For a row, and for each of its Ops, as fitted to a cold run.
_SECONDS = {
    "cvm": (0.2, 0.5),
    "c": (0.25, 0.15),
    "py": (0.05, 0.03),
    "numba": (1.1, 0.7),
    "jax": (0.3, 0.03),
    "mlx": (0.4, 0.25),
}
# In lines of a rewrite. A small dispatch holds as many faults as a large one, and no trace enters Numba's.
_WORTH = {
    "jax": 6,
    "mlx": 4,
    "numba": 3,
    "reached": 6,
    "case": 3,
    "variant": 1,
    "distribution": 1,
    "sample": 0.1,
}
# For the graphs of the quick tier that no case has asked for.
_QUICK_SECONDS = 174
_GRAPHS_PER_ENTRY = 16


def worth_of(gain: Hashable) -> float:
    """A gain is the path of a file, or a feature with its kind first."""
    return _WORTH.get(gain[0] if isinstance(gain, tuple) else backend_of(str(gain)) or "", 1)


def seconds_of(row: Row) -> float:
    """A run's own time depends on its cache and its machine, so it only tells a row that is far slower."""
    fixed, each = _SECONDS.get(row.backend, (0, 0))
    return 0.05 if row.status == "unsupported" else max(fixed + each * len(row.ops), row.seconds / 4)


def features_of(row: Row) -> Iterator[tuple[str, ...]]:
    """What no trace shows, since it differs only in compiled code."""
    if row.topic:
        yield "distribution", row.topic.distribution, row.topic.quantity
    elif row.decided:
        yield from (("reached", row.backend, op) for op in row.reached)
        if row.backend == REFERENCE:
            (case, _, variant), subject = row.case.removesuffix("]").partition("["), "+".join(row.subject)
            yield "case", case
            yield from (("variant", subject, word) for word in variant.split("+"))
            yield from (("sample", subject, name) for name in row.sample_names)


def greedy_order(gains: Mapping[str, Gains], seconds: Mapping[str, float], first: Sequence[str]) -> list[str]:
    """A graph's gain only falls as others are taken, so it is computed again only when it leads."""
    covered, taken = defaultdict[Hashable, int](int), list[str]()

    def take(name: str) -> None:
        taken.append(name)
        for gain, bits in gains[name].items():
            covered[gain] |= bits

    for name in first:
        take(name)
    waiting = [(-float("inf"), name) for name in sorted(gains.keys() - set(first))]
    while waiting:
        _, name = heapq.heappop(waiting)
        added = sum(
            worth_of(gain) * (bits & ~covered[gain]).bit_count() for gain, bits in gains[name].items()
        )
        if waiting and (place := (-(added + 1e-3) / seconds[name], name)) > waiting[0]:
            heapq.heappush(waiting, place)
        else:
            take(name)
    return taken


def most_varied(ways: Mapping[str, int]) -> list[str]:
    """`ways` gives the lines of one function that each graph executes. The chosen graphs keep its order."""
    alike = defaultdict[int, list[str]](list)
    for name, bits in ways.items():
        alike[bits].append(name)
    # Each distinct way is chosen once first. The longest way through a rewrite is that on which it fires.
    turns = [(n, -bits.bit_count(), name) for bits, names in alike.items() for n, name in enumerate(names)]
    chosen = {name for *_, name in sorted(turns)[:_GRAPHS_PER_ENTRY]}
    return [name for name in ways if name in chosen]


def index_of(
    source: Source, lines: Mapping[str, Lines], rows: Collection[Row], ops: Collection[str]
) -> dict[str, list[str]]:
    """`lines` has the cheapest graphs first, so that the first verdicts on an edit come soon."""
    index = {}
    for path in sorted({path for executed in lines.values() for path in executed}):
        in_file = {name: executed[path] for name, executed in lines.items() if path in executed}
        for place in source.places(path):
            if isinstance(place.node, Function) and not place.functions:
                body = place.inner_lines[path]
                index[place.definition] = most_varied(
                    {n: bits & body for n, bits in in_file.items() if bits & body}
                )
    about = {row.case: row for row in rows if row.backend == REFERENCE}
    for op in sorted(ops):
        holding = [name for name in lines if op in {*about[name].ops, *about[name].reached}]
        index[op] = sorted(holding, key=lambda name: op not in about[name].subject)[:_GRAPHS_PER_ENTRY]
    return {key: names for key, names in index.items() if names}


def main() -> int:
    from conformance._execution.graphs.ops import class_names

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "runs", nargs="*", type=Path, metavar="DIR", help="a later one replaces an earlier's rows"
    )
    parser.add_argument("-n", dest="workers", type=int, default=2, help="processes that trace")
    options = parser.parse_args()
    source, plain = Source(files_in(pytensor_folder())), select(Selection(full=True))
    tracer = Tracer(Settings.here(TRACED, 120), options.workers, whole=True, brief=True)
    lines: dict[str, Lines] = {graph.id: {} for graph in plain}
    for backend in TRACED:
        traces = traces_of(plain, backend, tracer, Store(Path("reports/mutants/traces")), source.files)
        for name in lines:
            include(lines[name], (traces.by_graph.get(name) or Trace()).lines)

    graphs = select(Selection(full=True, distributions=True))
    gains: dict[str, Gains] = {graph.id: dict(lines.get(graph.id, {}).items()) for graph in graphs}
    found = {(r.case, r.backend): r for run in options.runs for r in storage.read(run).results}
    rows, seconds = [row for row in found.values() if row.case in gains], defaultdict[str, float](float)
    for row in rows:
        gains[row.case] |= dict.fromkeys(features_of(row), 1)
        seconds[row.case] += seconds_of(row)
    if missing := gains.keys() - seconds.keys():
        parser.error(f"the runs lack {len(missing)} graphs, such as {min(missing)}")
    asked = [graph.id for graph in plain if graph.is_declared_quick]
    ordered, quick, spent = greedy_order(gains, seconds, asked), len(asked), 0.0
    while (spent := spent + seconds[ordered[quick]]) < _QUICK_SECONDS:
        quick += 1
    by_cost = {name: lines[name] for name in sorted(ordered, key=lambda name: seconds[name]) if name in lines}
    order.write(ordered, quick, index_of(source, by_cost, rows, class_names()))
    return 0


if __name__ == "__main__":
    sys.exit(main())
