"""The hooks that pytest loads in every project. Nothing heavy is imported until a case is found."""

import sys
from pathlib import Path
from typing import Any

import pytest

_CASE_MODULE = "conformance._sources.catalog.case"
_ROOTS = pytest.StashKey[set[Path]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("conformance_cases", "folders in which every Python file is a case file", type="paths")
    group = parser.getgroup("conformance", "PyTensor backend conformance")
    add = group.addoption
    add("--conformance-cases", action="append", default=[], metavar="PATH", help="a folder of case files")
    add("--conformance-backend", action="append", default=[], metavar="NAME", help="default: all installed")
    add("--conformance-quick", action="store_true", help="collect only the quick tier")
    add("--conformance-out", metavar="DIR", help="write results.json and index.html there")
    add("--conformance-known", action="append", default=[], metavar="PATH", help="add a ledger")
    add("--conformance-no-known", action="store_true", help="ignore the shipped ledger")
    add("--conformance-device", choices=("cpu", "gpu"), help="where JAX, MLX and PyTorch run")
    add("--conformance-timeout", type=float, metavar="SECONDS", help="for one compile or one sample")


def _is_case_file(path: Path, config: pytest.Config) -> bool:
    if _ROOTS not in config.stash:
        given = [config.invocation_params.dir / name for name in config.getoption("conformance_cases")]
        config.stash[_ROOTS] = {root.resolve() for root in (*config.getini("conformance_cases"), *given)}
    real = path.resolve()
    inside = config.stash[_ROOTS] & {real, *real.parents}
    if path.suffix != ".py" or not inside:
        return False
    from conformance._sources.catalog.loading import is_case_file

    return any(is_case_file(real.relative_to(root)) for root in inside)


@pytest.hookimpl(wrapper=True)
def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> Any:
    collectors = yield
    if not _is_case_file(file_path, parent.config):
        return collectors
    from conformance._fronts.plugin.items import CaseFile

    # In place of pytest's own Module, which would import `random.py` under that name.
    others = [collector for collector in collectors if not isinstance(collector, pytest.Module)]
    return [*others, CaseFile.from_parent(parent, path=file_path)]


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(collector: pytest.Collector, obj: object) -> list[pytest.Item] | None:
    """A case may also stand in an ordinary test module."""
    if _CASE_MODULE not in sys.modules or not isinstance(collector, pytest.Module):
        return None
    from conformance._fronts.plugin.items import items_of
    from conformance._sources.catalog.loading import cases_among

    cases = list(cases_among(obj))
    return list(items_of(collector, cases)) if cases else None


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(_RecordsOnFirstRow(config))


class _RecordsOnFirstRow:
    """Starts the recording when the first row arrives, from this process or an xdist worker."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if hasattr(report, "conformance_rows") and not hasattr(self._config, "workerinput"):
            from conformance._fronts.plugin.recording import recording

            recording(self._config).take(report)
