"""Runs in a worker: finds seeds in the catalog, in the fuzzer's graphs and in a project's tests."""

import contextlib
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count
from typing import Any

from conformance._data.graph import Program
from conformance._data.status import REWRITING_BACKENDS, compiled
from conformance._execution.quiet import quietly
from conformance._execution.rewriting import rewritten
from conformance._execution.time_limit import OutOfTime, time_limit
from conformance._sources.catalog import order
from conformance._sources.catalog.selection import Selection, most_telling_first, select
from conformance._sources.fuzz.growing import grow
from conformance._sources.rewrites import record
from conformance._sources.rewrites.inventory import Rewrite, registered, unable_to_fire
from conformance._sources.rewrites.seeds import Seed, Seeds
from conformance._sources.varying.their_tests import Tests, run_tests

_SECONDS_FOR_ONE = 4
# However slow the machine.
_LEAST_GRAPHS = 8
# Past the graphs that are known to be near, the fuzzer grows one for this many of the catalog's.
_CASES_FOR_EACH_GROWN = 8
# Of those, this many are tried though each rewrite has a seed.
_CASES_IN_ANY_CASE = 100


def from_graphs(
    names: Sequence[str], part: tuple[int, int], seed: int, seconds: float, until_found: bool
) -> Iterator[Seed]:
    """`part` says which of how many workers this is. Past the nearest graphs, it looks only `until_found`."""
    seeds, rewrites = Seeds(names), [registered()[name] for name in names]
    nearest, graphs = _nearest(rewrites), select(Selection(full=True))
    # One mode for each backend, with the rewrites that have to be asked for only if there are no others.
    modes = {r.backend: r.mode for r in sorted(rewrites, key=lambda r: not r.including)}
    modes = dict(sorted(modes.items(), key=lambda pair: REWRITING_BACKENDS.index(compiled(pair[0]))))
    wanted = defaultdict[str, set[str]](set)
    for rewrite in rewrites:
        for graph_id in record.shipped().get(rewrite.name, record.UNKNOWN).fired_by:
            wanted[graph_id].add(rewrite.backend)
    deadline, lacking = time.monotonic() + seconds, set(names) - unable_to_fire().keys()

    def sources() -> Iterator[tuple[str | None, Callable[[], Program]]]:
        numbers = count(1 + part[0], part[1])
        for n, graph in enumerate(most_telling_first(graphs, nearest)[part[0] :: part[1]]):
            if n * part[1] > len(nearest) + _CASES_IN_ANY_CASE and not (lacking and until_found):
                return
            if not graph.why_not_run:
                yield graph.id, graph.build
            if n * part[1] > len(nearest) and not n % _CASES_FOR_EACH_GROWN:
                yield None, partial(lambda number: grow(seed, number)[0], next(numbers))

    for count_so_far, (origin, build) in enumerate(sources()):
        if time.monotonic() > deadline and count_so_far >= _LEAST_GRAPHS:
            return
        usual = dict.fromkeys([*list(modes)[:2], *(r.backend for r in rewrites if r.name in lacking)])
        with quietly():
            # A graph that cannot be built or rewritten is for `run` to tell of.
            with contextlib.suppress(Exception, OutOfTime), time_limit(_SECONDS_FOR_ONE), seeds.listening():
                program = build()
                for backend in wanted.get(origin or "") or usual:
                    rewritten(program, modes[backend])
            found = seeds.take(origin)
        lacking -= {one.rewrite for one in found if one.fires}
        yield from found


def _nearest(rewrites: Sequence[Rewrite]) -> list[str]:
    """Those that fired each on the pinned release, and then those about the Ops that it looks for."""
    known = order.merged(record.shipped().get(rewrite.name, record.UNKNOWN).fired_by for rewrite in rewrites)
    new = [rewrite for rewrite in rewrites if rewrite.name not in record.shipped() or not rewrites[8:]]
    return order.merged(
        [[*known, *order.graphs_meeting(name for rewrite in new for name in _tracked_by(rewrite))]]
    )


def _tracked_by(rewrite: Rewrite) -> Iterator[str]:
    for rewriter in rewrite.rewriters:
        tracked: Any
        for tracked in getattr(rewriter, "tracks", tuple)() or ():
            kind = getattr(tracked, "op_type", None) or getattr(tracked, "scalar_op", tracked)
            yield getattr(kind, "__name__", type(kind).__name__)


def from_tests(names: Sequence[str], tests: Tests, seconds: float) -> Iterator[Seed | str]:
    """A text tells of tests that could not be run."""
    seeds, found = Seeds(names), list[Seed]()

    @contextlib.contextmanager
    def around_each(_: str) -> Iterator[None]:
        try:
            with seeds.listening():
                yield
        finally:
            found.extend(seeds.take())

    yield from run_tests(tests, names, seconds, around_each)
    yield from found
