"""The loop of one worker: take a graph, hand in its rows."""

import pickle
import traceback
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Protocol

from conformance._data.errors import UsageError
from conformance._data.graph import Graph
from conformance._data.row import Row


class Examiner(Protocol):
    def rows(self, graph: Graph, backends: Sequence[str]) -> list[Row]: ...

    def close(self) -> None: ...


class Plan(Protocol):
    """What is to be done with each graph. It reaches the workers by pickle."""

    def examiner(self) -> Examiner: ...


class KeptExaminers:
    """A plan whose examiners outlive a backlog, and with them the processes of their backends."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._idle = plan, list[Examiner]()

    def examiner(self) -> Examiner:
        try:
            return _Lent(self._idle.pop(), self._idle.append)
        except IndexError:
            return _Lent(self._plan.examiner(), self._idle.append)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()


@dataclass(frozen=True)
class _Lent:
    examiner: Examiner
    give_back: Callable[[Examiner], None]

    def rows(self, graph: Graph, backends: Sequence[str]) -> list[Row]:
        return self.examiner.rows(graph, backends)

    def close(self) -> None:
        self.give_back(self.examiner)


@dataclass(frozen=True)
class Assignment:
    pickled_graph: bytes
    backends: list[str]


@dataclass(frozen=True)
class Failed:
    message: str

    @classmethod
    def of(cls, error: BaseException) -> "Failed":
        return cls(
            str(error) if isinstance(error, UsageError) else "".join(traceback.format_exception(error))
        )


Request = list[Row] | Failed


def work(plan: Plan, ask: Callable[[Request], Assignment | None]) -> None:
    try:
        with closing(plan.examiner()) as examiner:
            rows: list[Row] = []
            while assignment := ask(rows):
                rows = examiner.rows(pickle.loads(assignment.pickled_graph), assignment.backends)
    except Exception as error:
        ask(Failed.of(error))
