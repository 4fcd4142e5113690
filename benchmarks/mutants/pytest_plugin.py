"""Inside PyTensor's test run: puts first the tests that name the mutated code, and logs each result."""

import inspect
import json
import math
import os
import re
from collections import Counter
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import pytest

ORDER_VARIABLE = "PYTENSOR_CONFORMANCE_TEST_ORDER"
# A word in a test's id counts this many times one in its source.
_ID_WEIGHT = 3


@cache
def _order() -> dict[str, Any]:
    return json.loads(Path(os.environ[ORDER_VARIABLE]).read_bytes())


def _log(event: str, *tests: str) -> None:
    with Path(_order()["log"]).open("a", encoding="utf-8") as log:
        log.writelines(f"{json.dumps([event, test])}\n" for test in tests)


def _words(text: str) -> set[str]:
    """Each name whole, and in its parts."""
    parts = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", text)
    return {word.lower().replace("_", "") for word in (*parts, *re.findall(r"\w+", text))}


@cache
def _words_in_source(function: Any) -> set[str]:
    with suppress(OSError, TypeError):
        return _words(inspect.getsource(function))
    return set()


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[Any]) -> None:
    wanted, skip = _words(" ".join(_order()["words"])), set(_order()["skip"])
    # A test that needs a plugin, such as pytest-benchmark's, fails with and without the mutant.
    items[:] = [item for item in items if item.nodeid not in skip and not _lacks_a_fixture(item)]
    in_id = {item: wanted & _words(item.nodeid.partition("::")[2]) for item in items}
    in_source = {item: wanted & _words_in_source(getattr(item.function, "__code__", None)) for item in items}
    counts = Counter(word for item in items for word in in_id[item] | in_source[item])
    rarity = {word: math.log(len(items) / count) for word, count in counts.items()}
    score = {i: sum(rarity[word] for word in (*in_source[i], *[*in_id[i]] * _ID_WEIGHT)) for i in items}
    repeats = Counter[str]()
    # So that the many parameters of one test do not keep the others waiting.
    for item in sorted(items, key=lambda item: -score[item]):
        repeats[test := item.nodeid.partition("[")[0]] += 1
        score[item] = (score[item] + 0.1) / math.sqrt(repeats[test])
    items.sort(key=lambda item: -score[item])
    _log("collected", *(item.nodeid for item in items))


def _lacks_a_fixture(item: Any) -> bool:
    return bool({"benchmark", "mocker"} & set(item.fixturenames))


def pytest_collectreport(report: pytest.CollectReport) -> None:
    if report.failed:
        _log("failed", report.nodeid)


def pytest_runtest_logstart(nodeid: str) -> None:
    _log("began", nodeid)


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    if report.failed:
        _log("failed", report.nodeid)
    elif report.passed and report.when == "call":
        _log("passed", report.nodeid)


def pytest_runtest_logfinish(nodeid: str) -> None:
    _log("ended", nodeid)
