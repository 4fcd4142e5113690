"""One pytest item for each graph and backend."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec
import pytest

from conformance._data.errors import UsageError
from conformance._data.row import Row
from conformance._fronts.plugin.state import state_of
from conformance._reports.explanation import explain
from conformance._sources.catalog.case import Case
from conformance._sources.catalog.loading import CaseGraph, load_cases, mistakes_in

_OWNERS = pytest.StashKey[dict[str, Path]]()


class CaseFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        try:
            cases = load_cases(self.path.resolve())
        except UsageError as error:
            raise self.CollectError(str(error)) from error
        if mistakes := mistakes_in(self.path.resolve()):
            raise self.CollectError("\n".join(mistakes))
        return items_of(self, cases.values())


def items_of(parent: pytest.Collector, cases: Iterable[Case]) -> Iterator[pytest.Item]:
    config, path = parent.config, parent.path.resolve()
    if _OWNERS not in config.stash:
        config.stash[_OWNERS] = {}
        config.pluginmanager.register(_RowCarrier())
    state = state_of(config)
    try:
        state.examiner  # noqa: B018 - a ledger that does not parse should stop the run before it starts
    except UsageError as error:
        raise parent.CollectError(str(error)) from error
    for case in cases:
        for label in case.variants:
            graph = CaseGraph(path, case.name, label)
            backends = state.backends_for(graph)
            if backends and (owner := config.stash[_OWNERS].setdefault(graph.id, path)) != path:
                raise parent.CollectError(f"{path} and {owner} both define {graph.id}: rename one file")
            for backend in backends:
                # In the form of a parametrised test, and spelled out, or `--lf` would not find it again.
                name = f"{graph.id.removesuffix(']')}@{backend}]"
                nodeid = f"{parent.nodeid}::{name}"
                yield RowItem.from_parent(parent, name=name, nodeid=nodeid, graph=graph, backend=backend)


class RowItem(pytest.Item):
    def __init__(self, *, graph: CaseGraph, backend: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.graph, self.backend = graph, backend
        self.rows: list[Row] = []

    def runtest(self) -> None:
        try:
            self.rows = state_of(self.config).rows(self.graph, self.backend)
        except UsageError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        row = self.rows[0]
        if row.mistake:
            pytest.fail(f"Mistake in a case: {row.case}: {row.mistake}", pytrace=False)
        if row.is_new:
            pytest.fail(explain(row), pytrace=False)
        if row.diverges:
            pytest.xfail(f"{row.status}, known as {', '.join(sorted({f.known or '' for f in row.findings}))}")
        if row.status != "pass":
            pytest.skip(f"{row.status}: {row.message}")

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, pytest.fail.Exception):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.graph.case.function.__code__.co_firstlineno - 1, self.name


class _RowCarrier:
    """Puts the rows on the report, which xdist carries home from any host."""

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Any:
        report = yield
        if isinstance(item, RowItem) and call.when == "call":
            report.conformance_rows = msgspec.json.encode(item.rows).decode()
            item.rows = []
        return report
