"""Which worker gets which graph of the spool."""

import threading
from collections.abc import Callable, Container, Hashable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from conformance._data.graph import Graph
from conformance._execution.processes.spool import Spool


@dataclass(frozen=True)
class Job:
    entry: Path
    backends: list[str]


class Backlog:
    """All the backends of a graph go to one worker, which computes the reference once.

    So do its neighbours in the spool. They need the same compiled pieces, which two workers that took
    turns would both compile.
    """

    def __init__(
        self,
        spool: Spool[Graph],
        backends: Sequence[str],
        done: Container[tuple[str, str]],
        more: Callable[[], Graph | None] = lambda: None,
    ) -> None:
        """`done` holds graph ids with backends. `more` makes another graph when the spool has run dry."""
        self._spool, self._backends, self._done, self._more = spool, list(backends), done, more
        self._jobs = [Job(path, due) for path, graph in spool.items() if (due := self._due(graph))]
        self._waiting = set(range(len(self._jobs)))
        self._last_given: dict[Hashable, int] = {}
        self._turn = threading.Lock()

    def __len__(self) -> int:
        return len(self._waiting)

    @property
    def rows(self) -> int:
        """How many the waiting graphs will give."""
        return sum(len(self._jobs[position].backends) for position in self._waiting)

    def take(self, worker: Hashable) -> Job | None:
        with self._turn:
            if self._waiting:
                given = following(len(self._jobs), self._waiting, self._last_given.get(worker))
                self._last_given[worker] = given
                self._waiting.remove(given)
                return self._jobs[given]
            while graph := self._more():
                if due := self._due(graph):
                    return Job(self._spool.append(graph), due)
            return None

    def _due(self, graph: Graph) -> list[str]:
        meant = self._backends if graph.is_meant_for(self._backends) else []
        return [
            backend for backend in meant if graph.runs_on(backend) and (graph.id, backend) not in self._done
        ]


def following(count: int, waiting: Container[int], last: int | None) -> int:
    """The next position if it still waits, or else the middle of the longest stretch that does."""
    position = 0 if last is None else last + 1
    if position in waiting:
        return position
    stretches = groupby(range(count), key=lambda n: n in waiting)
    longest = max((list(positions) for waits, positions in stretches if waits), key=len)
    return longest[len(longest) // 2]
