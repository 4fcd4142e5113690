"""Varies graphs, and keeps the cheapest for each branch that the catalog does not take."""

import contextlib
import heapq
import multiprocessing
import os
import time
from collections import Counter, deque
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from itertools import count

from numpy.random import RandomState

from benchmarks.numba_branches.branches import Branch, branches_of, functions_of_dispatch, statements_in
from conformance._data.graph import Program, Sample
from conformance._execution.graphs.ops import core_of
from conformance._execution.quiet import quietly
from conformance._execution.time_limit import OutOfTime, time_limit
from conformance._sources.varying.edges import DELICATE_EDGES
from conformance._sources.varying.roles import is_linear_algebra
from conformance._sources.varying.sampling import with_samples
from conformance._sources.varying.specimen import Specimen, Variation
from conformance._sources.varying.variations import variations_of

_SECONDS_FOR_SAMPLES, _MOST_NODES, _MOST_SAMPLES = 1, 40, 10
# These seldom take another branch, and the other cases have them.
_LEFT_OUT = (*DELICATE_EDGES, "large_integers", "extreme_integers")
# The variations of one turn.
_TURNS = 3
# In other nodes, for Numba's compiler.
_COST_OF_LINEAR_ALGEBRA = 5


@dataclass(eq=False)
class Find:
    specimen: Specimen
    # Each sample with the branches that it takes. The first is the ordinary one.
    samples: list[tuple[Sample, set[Branch]]]
    due: deque[Variation] | None = field(default=None, repr=False)

    @property
    def branches(self) -> set[Branch]:
        return set().union(*(taken for _, taken in self.samples))

    @property
    def cost(self) -> int:
        ops = [core_of(node.op) for node in self.specimen.nodes]
        return 3 + len(ops) + _COST_OF_LINEAR_ALGEBRA * sum(map(is_linear_algebra, ops))


class Search:
    def __init__(self, known: Collection[Branch], rng: RandomState) -> None:
        self.cheapest: dict[Branch, Find] = {}
        self.tried = 0
        self._known, self._rng, self._seen = known, rng, set[str]()
        self._taken = set[Branch]()
        reached = statements_in(known)
        self._unreached = Counter(name for one, name in functions_of_dispatch().items() if one not in reached)
        # The graph goes next that has cost least, for how much is left to reach in its own functions.
        self._queue, self._numbers = list[tuple[float, int, float, Find]](), count()

    def start_from(self, seeds: Iterable[tuple[Specimen, set[Branch]]]) -> None:
        """With the branches that each takes. Only the cheapest for some branch is varied."""
        finds = [Find(one, [(Sample("", ()), taken)]) for one, taken in seeds if self._is_small(one)]
        for find in sorted(finds, key=lambda find: find.cost):
            self._enqueue(find)

    def consider(self, specimen: Specimen) -> None:
        if specimen.key in self._seen or not self._is_small(specimen):
            return
        self._seen.add(specimen.key)
        with quietly(), contextlib.suppress(OutOfTime), time_limit(_SECONDS_FOR_SAMPLES):
            made = [*with_samples([lambda: specimen], self._rng)]
            samples = [s for _, _, own in made for s, _ in own if s.name not in _LEFT_OUT]
            self._try(specimen, samples)

    def vary(self, seconds: float) -> None:
        """It goes on in a copy of this process, since a variation may crash NumPy or LAPACK."""
        current = multiprocessing.Value("q", lock=False)
        while copy := os.fork():
            if (status := os.waitstatus_to_exitcode(os.waitpid(copy, 0)[1])) >= 0:
                os._exit(status)
            self._queue = sorted(entry for entry in self._queue if entry[1] != current.value)
            self._rng.seed(copy)
        deadline = time.process_time() + seconds
        while self._queue and time.process_time() < deadline:
            spent, number, weight, find = heapq.heappop(self._queue)
            started, current.value = time.process_time(), number
            if find.due is None:
                variations = variations_of(find.specimen, self._rng, with_complex=True)
                # Zeros or ones in the place of data take many branches, and show none to be right.
                find.due = deque(one for one in variations if one.family != "as constant")
            for variation in (find.due.popleft() for _ in range(min(_TURNS, len(find.due)))):
                with contextlib.suppress(Exception):  # an Op refuses such operands
                    self.consider(variation.make())
            if find.due:
                spent += (time.process_time() - started) / weight
                heapq.heappush(self._queue, (spent, number, weight, find))

    def _try(self, specimen: Specimen, samples: list[Sample]) -> None:
        self.tried += 1
        samples = [*samples[:2], *self._rng.permutation(samples[2:])][:_MOST_SAMPLES]  # type: ignore[arg-type]
        taken = samples and branches_of(Program(specimen.inputs, list(specimen.outputs)), samples)
        if not taken:
            return
        values = dict(zip(specimen.inputs, samples[0].fresh(), strict=True))
        find = Find(Specimen(specimen.outputs, values), list(zip(samples, taken, strict=True)))
        for branch in find.branches.difference(self._known):
            if branch not in self.cheapest or find.cost < self.cheapest[branch].cost:
                self.cheapest[branch] = find
        self._enqueue(find)

    def _enqueue(self, find: Find) -> None:
        if own := find.branches - self._taken:
            self._taken |= own
            functions = {functions_of_dispatch()[statement] for statement in statements_in(own)}
            weight = 0.1 + min(sum(self._unreached[name] for name in functions), 25) ** 0.5
            spent = self._queue[0][0] if self._queue else 0.0
            heapq.heappush(self._queue, (spent, next(self._numbers), weight, find))

    @staticmethod
    def _is_small(specimen: Specimen) -> bool:
        return bool(specimen.inputs) and 0 < len(specimen.nodes) <= _MOST_NODES
