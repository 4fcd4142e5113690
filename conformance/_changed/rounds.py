"""Which graphs and backends `run --changed` examines next.

An edit outside the JIT backends' folders reaches all backends, but as a rule shows on the reference, at a
fraction of their time. So the backends go through the order in groups, the likeliest and quickest ahead.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from conformance._model.status import REFERENCE
from conformance._targets.registry import backend_named

# The first round is small, so that verdicts come soon: by whether one of its backends compiles slowly.
_FIRST_SIZE = {False: 32, True: 10}
_GROWTH = 4


@dataclass(frozen=True)
class Round:
    graphs: Sequence[str]
    backends: Sequence[str]
    # The first of these backends.
    is_first: bool


@dataclass
class _Group:
    backends: list[str]
    turn: int
    examined: int = 0
    # Of its last round.
    size: int = 0
    seconds: float = 0.0


class Rounds:
    def __init__(self, order: Sequence[str], backends: Sequence[str], edited: Collection[str | None]) -> None:
        """`edited` are the backends whose folders the edit reaches. None stands for the rest of PyTensor."""

        def first_turn(backend: str) -> int:
            if backend in (REFERENCE, "py") or (None not in edited and len(edited) == 1):
                return 0
            return int(backend_named(backend).compiles_slowly) if backend in edited else 2

        turns = {backend: first_turn(backend) for backend in backends}
        self._groups = [
            _Group([b for b in turns if turns[b] == turn], turn) for turn in sorted({*turns.values()})
        ]
        self._order, self._edited, self._current = order, edited, self._groups[0]

    def next(self, seconds_left: float | None) -> Round | None:
        """There is a first round however little time is left."""
        leader = self._groups[0]
        if leader.size and seconds_left is not None and seconds_left <= 0:
            return None
        for group in sorted(self._groups, key=lambda group: (group.turn, group is leader)):
            limit = len(self._order) if group is leader else leader.examined
            if graphs := self._order[
                group.examined : min(limit, group.examined + self._size(group, seconds_left))
            ]:
                group.turn, group.size, self._current = group.turn + 1, len(graphs), group
                group.examined += len(graphs)
                return Round(graphs, group.backends, is_first=group.examined == len(graphs))
        return None

    def took(self, seconds: float) -> None:
        self._current.seconds = seconds

    def _size(self, group: _Group, seconds_left: float | None) -> int:
        if not group.size:
            running = (name for name in group.backends if name in self._edited or None in self._edited)
            return _FIRST_SIZE[any(backend_named(name).compiles_slowly for name in running)]
        growth = _GROWTH if seconds_left is None else min(_GROWTH, seconds_left / group.seconds)
        return int(growth * group.size)
