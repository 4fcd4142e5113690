"""What one pytest process needs to run cases: settings, ledger and workers."""

from functools import cached_property

import msgspec
import pytest

from conformance import _environment
from conformance._backends.registry import choose
from conformance._cache.store import default_location
from conformance._errors import UsageError
from conformance._execution.executor import Executor
from conformance._ledger.matching import Ledger
from conformance._pipeline import Trial
from conformance._reports.results import Row
from conformance._settings import DEFAULT_TIMEOUT, Settings
from conformance._sources.catalog import CaseGraph
from conformance._status import REFERENCE


class Plan(msgspec.Struct):
    """What the command line has already decided. It reaches xdist's workers over their own channel."""

    settings: Settings
    # Graph id to the backends that still have to run it.
    pending: dict[str, list[str]]


PLAN = pytest.StashKey[Plan]()
_STATE = pytest.StashKey["State"]()


class State:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        sent = getattr(config, "workerinput", {}).get("conformance_plan")
        self._plan = msgspec.json.decode(sent, type=Plan) if sent else config.stash.get(PLAN, None)
        self._trial: Trial | None = None
        self._current: CaseGraph | None = None

    @cached_property
    def settings(self) -> Settings:
        if self._plan:
            return self._plan.settings
        _environment.require_pytensor()
        _environment.require_compiler()
        option = self._config.getoption
        if (timeout := option("conformance_timeout")) is not None and not timeout > 0:
            raise UsageError("--conformance-timeout must be above zero")
        return Settings(
            backends=choose(option("conformance_backend")),
            cache=str(default_location()),
            timeout=timeout or DEFAULT_TIMEOUT,
            known=[str(self._config.invocation_params.dir / path) for path in option("conformance_known")],
            shipped_ledger=not option("conformance_no_known"),
        )

    @cached_property
    def ledger(self) -> Ledger:
        return self.settings.ledger()

    @cached_property
    def _executor(self) -> Executor:
        executor = self.settings.executor()
        self._config.add_cleanup(executor.close)
        return executor

    def backends_for(self, graph: CaseGraph) -> list[str]:
        if self._plan:
            return self._plan.pending.get(graph.id, [])
        return (
            [] if self._config.getoption("conformance_quick") and not graph.quick else self.settings.backends
        )

    def rows(self, graph: CaseGraph, backend: str) -> list[Row]:
        """The row asked for, then the reference's if this is the graph's first: it is always recorded."""
        first = self._current != graph
        if first:
            store, imitations = self.settings.store(), self.ledger.imitations
            self._current, self._trial = (
                graph,
                Trial(graph.graph(), self._executor, store, imitations=imitations),
            )
        assert self._trial is not None
        names = [backend, REFERENCE] if first and backend != REFERENCE else [backend]
        rows = [self.ledger.annotate(self._trial.row(name)) for name in names]
        # Or the damage that a known fault does would be found, now and then, in a later graph.
        for name in (name for name in names if self.ledger.may_damage_process(graph.id, name)):
            self._executor.discard(name)
        return rows


def state_of(config: pytest.Config) -> State:
    if _STATE not in config.stash:
        config.stash[_STATE] = State(config)
    return config.stash[_STATE]
