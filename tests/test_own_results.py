"""`check` judges what a program's functions really returned, in its own process. These need no PyMC."""

import json
import os
import sys
from pathlib import Path

import pytensor.tensor as pt
import pytest
from helpers import command, gradient_of, harness, judged_here, rows_in, script, statuses, write

# Its Numba code is registered by the program, so no other process has it.
OWN_OP = """
import numba
from pytensor.link.numba.dispatch import numba_funcify

class Cube(pytensor.graph.Op):
    __props__ = ()
    def make_node(self, x): return pytensor.graph.Apply(self, [x], [x.type()])
    def perform(self, node, inputs, outputs): outputs[0][0] = {python}

numba_funcify.register(Cube)(lambda op, **_: numba.njit(lambda x: {numba}))
"""
REWRITING = "pytensor.Mode('py', 'fast_run')"
ARCCOSH = f"f = pytensor.function([x], pt.arccosh(pt.cosh(x)), mode={REWRITING})\n"
DATA = "71234.5, -72345.25, 73456.75, -74567.125"


def own_op(python="inputs[0] ** 3", numba="x**3"):
    return OWN_OP.format(python=python, numba=numba)


def shared_texts(folder="reports/latest"):
    files = (path for path in Path(folder).rglob("*") if path.is_file() and "your" not in path.name)
    return "".join(path.read_text(encoding="utf-8") for path in files if path.name != "script.log")


@pytest.mark.parametrize("flags", [["--own-backend"], ["-b", "py"]])
def test_the_programs_own_code_for_an_op_is_judged(cli, flags):
    path = script(own_op(numba="x * 3") + "pytensor.function([x], Cube()(x), mode='NUMBA')([2.0])")
    assert cli("check", path, *flags)[0] == 1
    (row,) = rows_in(backend="numba").values()
    assert (row["status"], row["only_in_place"], row["ops_at_fault"]) == ("wrong_value", True, ["Cube"])
    assert row["findings"][0]["elements"] == [{"index": [0], "expected": "8.0", "got": "6.0"}]


def test_a_right_program_on_its_own_backend_starts_no_worker(cli, monkeypatch):
    monkeypatch.setattr("conformance._execution.executor.Worker", None)
    path = script("pytensor.function([x], pytensor.grad(pt.sinh(x).sum(), x))([0.5, 1.0])")
    assert cli("check", path, "--own-backend")[0] == 0
    assert statuses() == {("model.py:4", "py"): "pass", ("model.py:4:gradient", "py"): "pass"}


def test_the_programs_level_of_rewriting_is_judged(cli):
    assert (
        cli("check", script("pytensor.function([x], pt.log(1 + pt.exp(x)))([800.0])"), "--own-backend")[0]
        == 1
    )
    assert rows_in()["model.py:4", "py"]["findings"][0]["elements"][0]["got"] == "inf"


def test_no_call_of_a_forked_child_is_lost(cli):
    children = """
for value in (-2.0, 2.0):
    child = __import__("multiprocessing").get_context("fork").Process(target=f, args=([value],))
    child.start(), child.join()
"""
    assert cli("check", script(ARCCOSH + children), "--own-backend")[0] == 1
    row = rows_in()["model.py:4", "py"]
    assert (row["samples"], [finding["sample"] for finding in row["findings"]]) == (2, ["call_1"])


def test_a_call_that_never_returns_in_a_child_is_no_pass(cli):
    body = """
f = pytensor.function([x], Cube()(x))
f([1.0])
child = __import__("multiprocessing").get_context("fork").Process(target=f, args=([2.0],))
child.start(), child.join()
"""
    dying = "os._exit(0) if __import__('multiprocessing').parent_process() else inputs[0] ** 3"
    assert cli("check", script(own_op(dying) + body), "--own-backend")[0] == 2


@pytest.mark.parametrize(
    ("function", "value"),
    [(ARCCOSH, -2.0), ("f = pytensor.function([x], pt.log(1 + pt.exp(x * x * x)))\n", 9.5)],
    ids=["a new sign", "an infinity"],
)
def test_the_screen_picks_one_odd_call_among_thousands(cli, function, value):
    loop = f"for n in range(1, 3000): f([{value} if n == 1777 else 2 + n / 3000])"
    assert cli("check", script(function + loop), "--own-backend")[0] == 1
    assert [finding["sample"] for finding in rows_in()["model.py:4", "py"]["findings"]] == ["call_1777"]


def test_a_later_call_with_the_same_inputs_must_give_the_same(cli):
    body = "f = pytensor.function([x], Cube()(x))\nf([2.0])\nCube.off = 1\nf([2.0])\nCube.off = 0"
    assert (
        cli("check", script(own_op("inputs[0] ** 3 + getattr(self, 'off', 0)") + body), "--own-backend")[0]
        == 1
    )
    assert set(statuses(backend="py").values()) == {"side_effect"}


def test_a_function_that_cannot_be_pickled_is_still_judged(cli):
    body = "op = Cube()\nop.lock = __import__('threading').Lock()\n"
    body += "pytensor.function([x], op(x), mode='NUMBA')([2.0])"
    assert cli("check", script(own_op(numba="x * 3") + body), "--own-backend")[0] == 1


def test_a_crash_in_a_judge_loses_no_other_row(cli):
    body = """
pytensor.function([x], pt.sin(x))([1.0])
pytensor.function([x], Cube()(x), mode="NUMBA")([2.0])
open("ran", "a").write("once")
"""
    status, out, _ = cli(
        "check", script(own_op(python="os.abort()") + body + ARCCOSH + "f([-1.0])"), "--own-backend"
    )
    assert status == 1 and "SIGABRT" in out and Path("ran").read_text() == "once"
    assert list(statuses(backend="py").values()) == ["pass", "wrong_value"]
    assert list(statuses(backend="numba").values()) == ["inconclusive"]


def test_a_crash_in_the_program_is_a_finding(cli):
    body = "pytensor.function([x], pt.sin(x))([1.0])\npytensor.function([x], Cube()(x))([2.0])"
    assert cli("check", script(own_op(python="os.abort()") + body), "--own-backend")[0] == 1
    assert list(statuses(backend="py").values()) == ["pass", "crash"]


def test_past_the_limit_of_graphs_there_is_no_pass(cli):
    body = "sys.modules['conformance._sources.capture.recording'].GRAPHS = 2\n"
    status, out, _ = cli(
        "check", script(body + "for n in range(3): pytensor.function([x], x + n)([1.0])"), "--own-backend"
    )
    assert status == 2 and "limit of 2 graphs" in out


def test_resume_runs_the_program_again(cli):
    path = script(ARCCOSH + "f([float(open('data').read())])")
    write("data", "2")
    assert cli("check", path, "--own-backend")[0] == 0
    write("data", "-2")
    assert cli("check", path, "--own-backend", "--resume")[0] == 1


def test_without_a_compiler_the_rest_is_judged():
    path, variables = script(ARCCOSH + "f([float(sys.argv[1])])"), {"PATH": os.devnull}
    done = harness("check", path, "--own-backend", "--", "2", **variables)
    assert done.returncode == 0 and "C was not run" in done.stdout, done.stderr
    assert harness("check", path, "-b", "jax", "--", "-2", **variables).returncode == 1
    assert statuses() == {
        ("model.py:4", "cvm"): "not_run",
        ("model.py:4", "jax"): "wrong_value",
        ("model.py:4", "py"): "wrong_value",
    }
    assert harness("run", "-b", "py", **variables).returncode == 2


@pytest.mark.parametrize("operand", ["x", f"x[0] * [{DATA}]"], ids=["input", "constant"])
def test_a_report_holds_no_array_of_the_users(cli, operand):
    function = f"pytensor.function([x], pt.arccosh(pt.cosh({operand} / 1e5)) * 1e5, mode={REWRITING})"
    given = DATA if operand == "x" else "1.0"
    assert cli("check", script(f"{function}([{given}])"), "--own-backend", "--no-known", "--reduce")[0] == 1
    shared = shared_texts()
    assert sum(digits in shared for digits in ("1234", "2345", "3456", "4567")) <= 1
    assert "73456" in Path("reports/latest/your-data.txt").read_text()
    reproducer = Path("reports/latest", rows_in()["model.py:4", "py"]["reproducer"])
    assert "your" not in reproducer.name and command([sys.executable, reproducer]).returncode


def test_a_reproducer_that_needs_the_real_data_says_so(cli):
    # The fault needs two numbers of about the same size.
    graph = "pt.arccosh(pt.cosh(pt.switch(pt.eq(x, x[::-1] + pt.as_tensor([0.0625, -0.0625])), -1.0, 1.0)))"
    path = script(
        f"pytensor.function([x], {graph}, mode=pytensor.Mode('py', 'fast_run'))([71234.5625, 71234.5])"
    )
    assert cli("check", path, "--own-backend", "--no-known", "--reduce", "--reduce-seconds=0.001")[0] == 1
    row = rows_in()["model.py:4", "py"]
    assert row["reproducer"].endswith("_with_your_data.py") and row["reproducer_source"] is None
    assert (
        Path("reports/latest", row["reproducer"])
        .read_text()
        .startswith("# This script holds values of your data")
    )
    assert "71234" not in shared_texts()


@pytest.mark.parametrize("blocked", ["results.json", "script.log"])
def test_a_failed_write_leaves_no_earlier_page(cli, blocked):
    path, out = script("pytensor.function([x], -x)([1.0])"), Path("out")
    assert cli("check", path, "--own-backend", "--out", out)[0] == 0
    assert "Nothing new" in (out / "index.html").read_text()
    (out / blocked).unlink()
    (out / blocked / "in the way").mkdir(parents=True)
    status, _, errors = cli("check", path, "--own-backend", "--out", out)
    assert status == 2 and f"cannot write {out / blocked}" in errors and not list(out.glob("*.partial"))
    assert not (out / "index.html").exists() or "Nothing new" not in (out / "index.html").read_text()
    assert (out / "results.json").is_dir() or not json.loads((out / "results.json").read_bytes())["run"][
        "complete"
    ]


def test_a_slope_that_cancels_and_is_nan_as_written_is_not_convicted_for_its_rounding(cli):
    cost = "pt.switch(x > 0, -12.5 * ((x[:, None] - [0.1, -0.2, 0.3]) ** 2).sum(1), pt.log(0 * x)).sum()"
    function = f"pytensor.function([x], pytensor.grad({cost}, x), mode={REWRITING})"
    assert cli("check", script(f"{function}([0.2 / 3 + 1e-15])"), "--own-backend")[0] == 0


@pytest.mark.parametrize(("factor", "status"), [(1, "pass"), (2, "inconclusive")])
def test_a_cost_that_rounds_a_step_away_is_not_taken_to_be_flat(monkeypatch, factor, status):
    monkeypatch.setattr("conformance._judging.referee.precise_differences._WORK", 0)  # as for a large model
    x = pt.dvector("x")
    graph = gradient_of(pt.log1p(-pt.sigmoid(x)).sum(), {x: [28.0]}, lambda gradient: factor * gradient)
    assert judged_here(graph).status == status
