"""Which graph is varied next. One that takes the rewrite a new way through its code is varied in its turn."""

from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field

from numpy.random import RandomState

from conformance._execution.attempts import Step
from conformance._sources.rewrites.offering import Offer, Setting
from conformance._sources.varying.specimen import Specimen, Variation

# A file below `pytensor`, and a line of it.
Line = tuple[str, int]
# Of the turns: for the graphs that execute an edited line, and for those that are drawn by lot.
_SHARE_AT_THE_EDIT, _SHARE_BY_LOT = 0.7, 0.3
_LOTS_FOR_NEWS, _HANDICAP_OF_DECLINED = 4, 2
# Of the first changes that stop a rewrite from firing, some get a second, which may be what it takes.
_SHARE_OF_DECLINED = 0.1


@dataclass(eq=False)
class Parent:
    specimen: Specimen
    setting: Setting
    # The seed's number, and the kinds of change that led here from it.
    seed: int
    changes: tuple[str, ...] = ()
    due: deque[Variation] | None = None
    # Of its variations so far. It is counted in nodes, since seconds would differ from run to run.
    cost: int = 0

    @property
    def is_spent(self) -> bool:
        return self.due == deque()


@dataclass
class _Pool:
    # The one that has cost least, times its handicap, goes next.
    handicaps: dict[Parent, int] = field(default_factory=dict)
    lots: list[Parent] = field(default_factory=list)
    # With whether the rewrite went on to fire.
    steps: set[tuple[Step, bool]] = field(default_factory=set)
    # Each way through the rewrite, with the Ops that it made.
    outcomes: set[object] = field(default_factory=set)

    def add(self, parent: Parent, offer: Offer, rng: RandomState) -> None:
        nodes = offer.replacement.apply_nodes if offer.replacement else ()
        outcome = offer.steps, *sorted(str(node.op) for node in nodes)
        has_new_steps = any((step, offer.fired) not in self.steps for step in offer.steps)
        if has_new_steps or (offer.fired and not parent.changes):
            self.handicaps[parent] = 1 if offer.fired else _HANDICAP_OF_DECLINED
        elif outcome not in self.outcomes and len(parent.changes) < 3:
            self.lots += [parent] * _LOTS_FOR_NEWS
        elif len(parent.changes) < 2 and (offer.fired or rng.rand() < _SHARE_OF_DECLINED):
            self.lots.append(parent)
        self.steps |= {(step, fired) for step in offer.steps for fired in {False, offer.fired}}
        self.outcomes.add(outcome)

    def next(self, rng: RandomState) -> Parent | None:
        waiting = [parent for parent in self.handicaps if not parent.is_spent]
        while self.lots and (rng.rand() < _SHARE_BY_LOT or not waiting):
            if not (parent := self.lots[place := rng.randint(len(self.lots))]).is_spent:
                return parent
            del self.lots[place]
        return min(waiting, key=lambda parent: parent.cost * self.handicaps[parent], default=None)


class Lineage:
    def __init__(self, edited: Collection[Line], rng: RandomState) -> None:
        self._edited, self._rng = edited, rng
        self._all, self._at_the_edit = _Pool(), _Pool()

    def is_at_the_edit(self, offer: Offer) -> bool:
        return any((path, line) in self._edited for path, line, _ in offer.steps)

    def add(self, parent: Parent, offer: Offer) -> None:
        self._all.add(parent, offer, self._rng)
        if self.is_at_the_edit(offer):
            self._at_the_edit.add(parent, offer, self._rng)

    def next(self) -> Parent | None:
        nearest = self._at_the_edit.next(self._rng) if self._rng.rand() < _SHARE_AT_THE_EDIT else None
        return nearest or self._all.next(self._rng)
