"""One clear line and status 2, never a traceback."""

import pytest
from helpers import FAULTS, harness, run_of, write

ONE = ["run", "--id", "unary.exp[plain]"]


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["run", "-b", "jacks"], "unknown backend 'jacks'; the known ones are cvm, c, py, numba, jax"),
        (["run", "-b", "pytorch"], "pytensor-conformance[pytorch]"),
        (["run", "-k", "no_such_graph"], "matches no graph"),
        (["run", "-k", "a and"], "does not parse"),
        (["list", "--op", "SortOpp"], "try SortOp"),
        (["run", "--id", "unary.exp[plan]"], "try unary.exp[plain]"),
        (["run", "nowhere"], "nowhere: no such file or folder"),
        (["run", "broken.py"], "broken.py:2: SyntaxError"),
        (["run", "raising.py"], "raising.py:2: ZeroDivisionError"),
        (["run", "--shard", "3/2"], "is not K/N"),
        (["run", "--timeout", "nan"], "is not a number"),
        ([*ONE, "--known", "broken.toml"], "broken.toml:2:"),
        ([*ONE, "--out", "broken.py/out"], "cannot write broken.py/out"),
        ([*ONE, "--resume"], "no interrupted run"),
        (["check", "nowhere.py"], "no such file"),
        (["check"], "either a script or -m"),
        (["fuzz", "--id", "7"], "not the id of a generated graph"),
        (["bisect", "x", "-b", "jax", "--good", "3.0.0"], "--bad needs a PyTensor release"),
        (["check", "caf\udce9.py"], "is not valid UTF-8"),
        (["report", "deep.json"], "nested too deeply"),
        ([*ONE, "--known", "deep.toml"], "deep.toml:1: "),
        (["report", "shards"], "<= 100000"),
        (["report", "nowhere"], "nowhere: No such file"),
    ],
)
def test_bad_input(cli, words, complaint):
    write("broken.py", "import os\ndef (:\n")
    write("raising.py", "import os\n1 / 0\n")
    write("broken.toml", "format = 1\n[[known\n")
    write("deep.json", '{"x": ' + "[" * 100_000 + "]" * 100_000 + "}")
    write("deep.toml", "x = " + "[" * 100_000 + "]" * 100_000)
    run_of([], "shards", shard=(1, 10**10))
    status, _, errors = cli(*words)
    assert status == 2
    assert complaint in errors and errors.count("\n") == 1


def test_no_compiler_for_the_reference():
    done = harness("run", FAULTS, PYTENSOR_FLAGS="cxx=")
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1].startswith("error: no C++ compiler")
