"""Runs a project's tests in an uncompiled worker, for their graphs. Their verdicts do not count."""

import contextlib
import inspect
import re
import sys
import time
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import pytest

from conformance._data.errors import last_line
from conformance._execution.cache.sign_of_life import give_sign_of_life
from conformance._execution.quiet import quietly
from conformance._execution.time_limit import OutOfTime, time_limit

_SECONDS_FOR_ONE = 3
# Nothing is written into the project, and a warning ends no test early.
_OPTIONS = (
    "-o",
    "addopts=",
    "--assert=plain",
    "--disable-plugin-autoload",
    "--continue-on-collection-errors",
    "--tb=no",
    "-qq",
    "-pno:cacheprovider",
    "-pno:warnings",
    "-pno:faulthandler",
    "-pno:logging",
)
# Given the name of the test's function.
Around = Callable[[str], contextlib.AbstractContextManager[None]]


@dataclass(frozen=True)
class Tests:
    paths: tuple[Path, ...] = ()
    # The names of the functions that an edit added or changed.
    edited: frozenset[str] = frozenset()
    only_edited: bool = False


def run_tests(tests: Tests, names: Sequence[str], seconds: float, around_each: Around) -> list[str]:
    """Those that speak of the `names` go first. Returns a sentence on each file that does not load."""
    sys.dont_write_bytecode = True
    plugin = _Plugin(tests, names, seconds, around_each)
    with quietly():
        status = pytest.main([*_OPTIONS, *map(str, tests.paths)], plugins=[plugin])
    if status in (
        pytest.ExitCode.USAGE_ERROR,
        pytest.ExitCode.INTERNAL_ERROR,
        pytest.ExitCode.NO_TESTS_COLLECTED,
    ):
        plugin.troubles.append(f"pytest ran no test in {', '.join(map(str, tests.paths))}.")
    return plugin.troubles


class _Plugin:
    def __init__(self, tests: Tests, names: Sequence[str], seconds: float, around_each: Around) -> None:
        self._tests, self._names, self._seconds, self._around_each = tests, names, seconds, around_each
        self.troubles: list[str] = []

    def pytest_collectreport(self, report: Any) -> None:
        give_sign_of_life()
        if report.failed:
            cause = last_line(report.longreprtext).removeprefix("E").strip()
            self.troubles.append(f"{report.nodeid} does not load: {cause}")

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        """Each function's first parameters come before any function's later ones."""
        turns, places, nearness = Counter[object](), {}, cache(self._nearness)
        for item in items:
            turns[item.function] += 1
            places[item] = (-nearness(item.function), turns[item.function])
        wanted = (
            item for item in items if not self._tests.only_edited or item.originalname in self._tests.edited
        )
        items[:] = sorted(wanted, key=places.__getitem__)

    def _nearness(self, function: Any) -> float:
        if function.__name__ in self._tests.edited:
            return 3
        if self._names[8:]:
            return 0
        title = re.sub(r"[^a-z0-9]", "", function.__qualname__.lower())
        shares = [
            sum(word in title for word in words) / len(words)
            for name in self._names
            if (words := _words_of(name))
        ]
        with contextlib.suppress(OSError, TypeError):
            if any(name in inspect.getsource(function) for name in self._names):
                return 2
        return round(max(shares, default=0), 1)

    def pytest_runtestloop(self, session: Any) -> bool:
        deadline = time.monotonic() + self._seconds
        begun = set[str]()
        for item, following in zip(session.items, [*session.items[1:], None], strict=False):
            # However slow the machine, each test of the edit's own runs once.
            if time.monotonic() > deadline and begun and item.originalname not in self._tests.edited - begun:
                break
            begun.add(item.originalname)
            with self._around_each(item.originalname):
                item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
        return True

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None, None, None]:
        with contextlib.suppress(Exception, OutOfTime), time_limit(_SECONDS_FOR_ONE):
            yield


def _words_of(name: str) -> list[str]:
    return [word for word in name.lower().split("_") if word not in ("local", "of", "to", "")]
