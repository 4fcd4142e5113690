"""Writes the order in which `run --minutes` takes the catalog, from the results of full runs.

Each next graph adds the most per second. It adds an Op that reaches a backend, which stands for that
dispatch; an Op that a rewrite removes or brings in; and an Op with another dtype or kind of sample.
"""

import argparse
import heapq
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from conformance._catalog.order import FILE
from conformance._catalog.selection import Selection, select
from conformance._model.row import Row
from conformance._model.status import REFERENCE
from conformance._reports import storage

# What a graph adds, and its worth.
Gain = tuple[tuple[str, ...], float]
# A time from a warm cache says little of a cold one, and one from a busy machine little of a quiet one.
_LEAST_SECONDS, _MOST_SECONDS = 2.0, 30.0


def gains_of(row: Row) -> Iterator[Gain]:
    if not row.decided:
        return
    if row.topic:
        yield (row.topic.distribution, row.topic.quantity), 0.3
        return
    yield from ((("reached", row.backend, op), 1.0) for op in row.reached)
    if row.backend == REFERENCE:
        subject, variant = "+".join(row.subject), row.case.partition("[")[2].removesuffix("]")
        changed = sorted(set(row.ops) ^ set(row.reached))
        yield ("case", row.case.partition("[")[0]), 1.0
        yield ("rewritten", subject, *changed), 1.0
        yield from ((("variant", subject, word), 0.5) for word in variant.split("+"))
        yield from ((("sample", subject, name), 0.1) for name in row.sample_names)


def greedy_order(gains: Mapping[str, set[Gain]], seconds: Mapping[str, float]) -> list[str]:
    """A graph's gain only falls as others are taken, so it is computed again only when it leads."""
    covered, order = set[Gain](), list[str]()
    waiting = [(-float("inf"), name) for name in sorted(gains)]
    while waiting:
        _, name = heapq.heappop(waiting)
        rate = (sum(worth for _, worth in gains[name] - covered) + 1e-3) / seconds[name]
        if waiting and (-rate, name) > waiting[0]:
            heapq.heappush(waiting, (-rate, name))
        else:
            order.append(name)
            covered |= gains[name]
    return order


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "runs", nargs="+", type=Path, metavar="DIR", help="a later one replaces rows of an earlier"
    )
    rows = {
        (row.case, row.backend): row for run in parser.parse_args().runs for row in storage.read(run).results
    }
    graphs = select(Selection(full=True, distributions=True))
    gains, seconds = {graph.id: set[Gain]() for graph in graphs}, defaultdict[str, float](float)
    for row in (row for row in rows.values() if row.case in gains):
        gains[row.case] |= set(gains_of(row))
        seconds[row.case] += row.seconds
    costs = {name: min(max(seconds[name], _LEAST_SECONDS), _MOST_SECONDS) for name in gains}
    FILE.write_text("".join(f"{name}\n" for name in greedy_order(gains, costs)), encoding="utf-8")
    return 0


if __name__ == "__main__":
    sys.exit(main())
