"""The pytest plugin of the runner's xdist workers. Its one item works until the spool is drained."""

import pickle

import pytest

from conformance._runner.working import Assignment, Request, work


def pytest_ignore_collect() -> bool:
    return True


def pytest_collection_modifyitems(session: pytest.Session, items: list[pytest.Item]) -> None:
    items[:] = [_Draining.from_parent(session, name="drain")]


class _Draining(pytest.Item):
    def runtest(self) -> None:
        given = self.config.workerinput  # type: ignore[attr-defined]

        def ask(request: Request) -> Assignment | None:
            given["conformance_channel"].send(pickle.dumps(request))
            return pickle.loads(given["conformance_channel"].receive())

        work(pickle.loads(given["conformance_plan"]), ask)
