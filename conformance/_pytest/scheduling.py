"""Which xdist worker gets which graph."""

from collections.abc import Container, Sequence
from functools import cached_property
from itertools import groupby
from typing import Any

from xdist.scheduler import LoadScopeScheduling


class ByGraph(LoadScopeScheduling):
    """The backends of one graph go to one worker, which computes the reference once.

    So do its neighbours in the catalog. They need the same compiled pieces, which two workers that took
    turns would both compile.
    """

    @cached_property
    def _order(self) -> list[str]:
        return list(dict.fromkeys(map(self._split_scope, self.collection or ())))

    @cached_property
    def _last_given(self) -> dict[Any, int]:
        return {}

    def _split_scope(self, nodeid: str) -> str:
        return nodeid.rpartition("@")[0]

    def _assign_work_unit(self, node: Any) -> None:
        self._last_given[node] = position = following(self._order, self.workqueue, self._last_given.get(node))
        self.workqueue.move_to_end(self._order[position], last=False)
        super()._assign_work_unit(node)

    def mark_test_complete(self, node: Any, item_index: int, duration: float = 0) -> None:
        super().mark_test_complete(node, item_index, duration)
        # xdist recounts all work ever assigned after each item, which is quadratic.
        assigned = self.assigned_work[node]
        for scope in [scope for scope, items in assigned.items() if all(items.values())]:
            del assigned[scope]


def following(order: Sequence[str], waiting: Container[str], last: int | None) -> int:
    """The next graph if it still waits, or else the middle of the longest stretch that does."""
    position = 0 if last is None else last + 1
    if position < len(order) and order[position] in waiting:
        return position
    stretches = groupby(range(len(order)), key=lambda n: order[n] in waiting)
    longest = max((list(positions) for waits, positions in stretches if waits), key=len)
    return longest[len(longest) // 2]
