"""Which graphs and backends `run --changed` examines next.

An edit outside the JIT backends' folders reaches all backends, but as a rule shows on the reference, at a
fraction of their time. So the backends go through the order in groups, the likeliest and quickest ahead.
Unless all graphs are asked for, they stop when the edit's graphs are done and it reaches no others.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from conformance._data.status import REFERENCE, is_uncompiled
from conformance._execution.adapters.registry import backend_named
from conformance._history.changed.source import JIT_BACKENDS
from conformance._history.changed.tracer import TraceTimeLimits

# The first round is small, so that verdicts come soon: by whether one of its backends compiles slowly.
_FIRST_SIZE = {False: 32, True: 10}
_FIRST_SECONDS_TO_TRACE = 30.0
_GROWTH = 4
# Of a round, where the search may end after it.
_MOST_FOR_A_PROBE = 64
# Of the time that is left. The other side traces too, and then the graphs have yet to run.
_SHARE_TO_TRACE = 1 / 3
# A graph that takes longer to trace waits for the end. Most take less than a second.
_SECONDS_TO_TRACE_ONE = 15.0


@dataclass(frozen=True)
class Round:
    graphs: Sequence[str]
    backends: Sequence[str]
    # The first of these backends.
    is_first: bool
    time_limits: TraceTimeLimits


@dataclass
class _Group:
    backends: list[str]
    turn: int
    examined: set[str] = field(default_factory=set)
    has_begun: bool = False
    # Of its last round.
    size: int = 0
    seconds: float = 0.0


def named_backends(paths: Collection[str]) -> set[str]:
    """Shared code that is meant for one backend bears its name, as `tensor/rewriting/numba.py` does."""
    return {PurePosixPath(path).stem for path in paths} & {*JIT_BACKENDS}


@dataclass
class Scope:
    """The graphs that have to be examined before a run may end."""

    due: set[str]
    # By graph: what it shares with those that an edit which reaches it is likely to reach too.
    kin: Mapping[str, str]
    # Something is known to meet the edit. Until then the search for a graph goes on.
    has_met_edit: bool = False
    # The last round held graphs that were not due, and the edit reached none of those.
    is_exhausted: bool = False

    def note(self, examined: Collection[str], reached: Collection[str]) -> None:
        others = {*examined} - self.due
        self.is_exhausted = others.isdisjoint(reached) if others else self.is_exhausted
        self.has_met_edit |= bool(reached)
        families = {self.kin[name] for name in reached}
        self.due |= {name for name, family in self.kin.items() if family in families}


class Rounds:
    def __init__(
        self,
        order: Sequence[str],
        backends: Sequence[str],
        edited: Collection[str | None],
        scope: Scope | None = None,
    ) -> None:
        """`edited` are the backends whose code the edit reaches. None stands for the rest of PyTensor."""

        def first_turn(backend: str) -> int:
            if is_uncompiled(backend):
                return -1
            if backend in (REFERENCE, "py") or (None not in edited and len(edited) == 1):
                return 0
            return int(backend_named(backend).compiles_slowly) if backend in edited else 2

        turns = {backend: first_turn(backend) for backend in backends}
        self._groups = [
            _Group([b for b in turns if turns[b] == turn], turn) for turn in sorted({*turns.values()})
        ]
        self._order, self._edited, self._slow, self._scope = order, edited, set[str](), scope

    def next(self, seconds_left: float = math.inf, needed: Collection[str] = ()) -> Round | None:
        """The `needed` backends get their first round however late it is."""
        leader, groups = self._groups[0], self._groups
        if seconds_left <= 0:
            groups = [one for one in groups if not one.has_begun and any(b in needed for b in one.backends)]
            seconds_left = 0
        for slow in (False, True):
            for group in sorted(groups, key=lambda group: (group.turn, group is leader)):
                due = [
                    name
                    for name in self._order
                    if name not in group.examined
                    and (group is leader or name in leader.examined)
                    and (name in self._slow) == slow
                ]
                size = self._size(group, seconds_left)
                if graphs := self._in_scope(due, size) if group is leader else due[:size]:
                    seconds = min(
                        seconds_left * _SHARE_TO_TRACE,
                        math.inf if group.examined else _FIRST_SECONDS_TO_TRACE,
                    )
                    time_limits = TraceTimeLimits(seconds, None if slow else _SECONDS_TO_TRACE_ONE)
                    return Round(graphs, group.backends, not group.examined, time_limits)
        return None

    def ended(
        self,
        last: Round,
        seconds: float,
        left: Collection[str] = (),
        slow: Collection[str] = (),
        reached: Collection[str] = (),
    ) -> None:
        """The graphs that were `left` untraced come again: the `slow` ones last, and the others next."""
        group = next(group for group in self._groups if group.backends == last.backends)
        examined = {*last.graphs} - {*left}
        group.examined, group.has_begun = group.examined | examined, True
        group.turn, group.size, group.seconds = group.turn + bool(examined), len(examined), seconds
        self._slow.update(slow)
        if self._scope and (group is self._groups[0] or reached):
            self._scope.note(examined, examined.intersection(reached))

    def _in_scope(self, waiting: list[str], size: int) -> list[str]:
        if not (scope := self._scope) or not scope.has_met_edit:
            return waiting[:size]
        if due := [name for name in waiting if name in scope.due]:
            return due[:size]
        return [] if scope.is_exhausted else waiting[: min(size, _MOST_FOR_A_PROBE)]

    def _size(self, group: _Group, seconds_left: float) -> int:
        if not group.size:
            running = (name for name in group.backends if name in self._edited or None in self._edited)
            return _FIRST_SIZE[any(backend_named(name).compiles_slowly for name in running)]
        return int(min(_GROWTH, seconds_left / group.seconds) * group.size)
