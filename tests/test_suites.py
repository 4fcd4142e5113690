"""`check -m pytest`: a test suite as a catalog."""

import shlex

import pytest
from helpers import rows_in, statuses, write

OPENING = """
import pytest, pytensor, pytensor.tensor as pt
x, pytensor.config.mode = pt.dvector("x"), "FAST_COMPILE"
"""


def suite(body):
    return write("test_mine.py", OPENING + body).name


@pytest.mark.slow
def test_every_test_has_a_row_under_its_id_and_shards_divide_them(cli):
    path = suite(
        "@pytest.mark.parametrize('n', range(24))\n"
        "def test_tail(n): pytensor.function([x], x[n:])([2.0] * 24)"
    )
    found = []
    for shard in ("1/2", "2/2"):
        assert cli("check", "-m", "pytest", "-b", "py", "--shard", shard, "--", path)[0] == 0
        names = statuses(backend="py")
        assert 0 < len(names) < 24
        found += names
    assert sorted(found) == sorted(f"test_mine.py::test_tail[{n}]" for n in range(24))
    assert "goes with -m pytest" in cli("check", path, "--shard", "1/2")[2]


@pytest.mark.slow
def test_a_duplicate_graph_adds_its_inputs_and_no_row(cli):
    path = suite(
        "def test_zero(): pytensor.function([x], pt.sin(x))([0.0])\n"
        "def test_same(): pytensor.function([x], pt.sin(x))([0.0])\n"
        "def test_one(): y = pt.dvector('y'); pytensor.function([y], pt.sin(y))([1.0])\n"
        "def test_plus(): pytensor.function([x], x + 0.0)([1.0])\n"
        "def test_minus(): pytensor.function([x], x + -0.0)([1.0])\n"
    )
    assert cli("check", "-m", "pytest", "-b", "faulty", "--", path)[0] == 1
    rows = rows_in(backend="faulty")
    assert rows.keys() == {f"test_mine.py::test_{name}" for name in ("zero", "plus", "minus")}
    row = rows["test_mine.py::test_zero"]
    assert row["samples"] == 2
    assert [finding["sample"] for finding in row["findings"]] == ["test_mine.py::test_one:call_1"]
    words = shlex.split(row["rerun"])[1:]
    assert words[-2:] == ["-k", "test_zero or test_same or test_one"] and cli(*words)[0] == 1


@pytest.mark.slow
def test_edges_find_what_the_tests_inputs_miss(cli):
    path = suite(
        "def test_zero(): pytensor.function([x], pt.sin(x))([0.0, 0.0, 0.0])\n"
        "def test_last(): pytensor.function([x], x[2])([0.0, 0.0, 0.0])\n"
    )
    assert cli("check", "-m", "pytest", "-b", "faulty", "--", path)[0] == 0
    assert cli("check", "-m", "pytest", "-b", "faulty", "--edges", "--", path)[0] == 1
    rows = rows_in(backend="faulty")
    assert {"ordinary", "large"} <= {f["sample"] for f in rows["test_mine.py::test_zero"]["findings"]}
    # Cut to no element or one, the second graph raises, so those two edges are not for it.
    assert rows["test_mine.py::test_last"]["status"] == "pass"
    assert rows["test_mine.py::test_last"]["samples"] == rows["test_mine.py::test_zero"]["samples"] - 2
