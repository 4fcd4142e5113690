"""What is particular to a program that is a pytest suite. Also the pytest plugin that picks a shard of it."""

import os
import zlib
from typing import Any

# pytest sets it to "ID (call)" while a test runs.
TEST_VARIABLE = "PYTEST_CURRENT_TEST"
_SHARD_OPTION = "--conformance-test-shard"


def current_test() -> str | None:
    return os.environ.get(TEST_VARIABLE, "").rpartition(" (")[0] or None


def sharding(shard: tuple[int, int] | None) -> list[str]:
    """Arguments for pytest."""
    return ["-p", __name__, f"{_SHARD_OPTION}={shard[0]}/{shard[1]}"] if shard else []


def selecting(tests: list[str]) -> list[str]:
    """Arguments for pytest that narrow a run down to the functions of these tests."""
    functions = dict.fromkeys(test.partition("[")[0].rpartition("::")[2] for test in tests)
    return ["-k", " or ".join(functions)]


def pytest_addoption(parser: Any) -> None:
    parser.addoption(_SHARD_OPTION, metavar="K/N", default="1/1", help="run the K-th of N parts of the tests")


def pytest_collection_modifyitems(config: Any, items: list[Any]) -> None:
    shard, count = map(int, config.getoption(_SHARD_OPTION).split("/"))
    chosen = {item for item in items if zlib.crc32(item.nodeid.encode()) % count == shard - 1}
    config.hook.pytest_deselected(items=[item for item in items if item not in chosen])
    items[:] = [item for item in items if item in chosen]
