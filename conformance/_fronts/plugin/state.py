"""What one pytest process needs to run cases."""

from functools import cached_property

import pytest

from conformance._data.errors import UsageError
from conformance._data.graph import Graph
from conformance._data.row import Row
from conformance._data.status import REFERENCE
from conformance._fronts.examination.examining import Examination, Examiner
from conformance._runner.settings import Settings
from conformance._sources.catalog.loading import CaseGraph

_STATE = pytest.StashKey["State"]()


class State:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._current: Graph | None = None

    @cached_property
    def plan(self) -> Examination:
        option = self._config.getoption
        if (timeout := option("conformance_timeout")) is not None and not timeout > 0:
            raise UsageError("--conformance-timeout must be above zero")
        return Examination(
            Settings.here(option("conformance_backend"), timeout, device=option("conformance_device")),
            known=tuple(self._config.invocation_params.dir / path for path in option("conformance_known")),
            shipped_ledger=not option("conformance_no_known"),
        )

    @cached_property
    def examiner(self) -> Examiner:
        self.plan.settings.require_device()
        examiner = self.plan.examiner()
        self._config.add_cleanup(examiner.close)
        return examiner

    def backends_for(self, graph: CaseGraph) -> list[str]:
        skipped = self._config.getoption("conformance_quick") and not graph.quick
        return [] if skipped else list(filter(graph.runs_on, self.plan.settings.backends))

    def rows(self, graph: CaseGraph, backend: str) -> list[Row]:
        """The row asked for, then the reference's if this is the graph's first: it is always recorded."""
        backends = [backend]
        if self._current is None or self._current.recipe != graph:
            self._current, backends = graph.graph(), list(dict.fromkeys([backend, REFERENCE]))
        return self.examiner.rows(self._current, backends)


def state_of(config: pytest.Config) -> State:
    if _STATE not in config.stash:
        config.stash[_STATE] = State(config)
    return config.stash[_STATE]
