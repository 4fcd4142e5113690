"""Ways to be wrong and exit 0, each planted in a copy of the real PyTensor."""

import json
import shutil
from contextlib import closing
from itertools import count
from pathlib import Path

import pytensor.tensor as pt
import pytest
from filelock import FileLock
from helpers import graph_of, harness, rows_in, script, statuses, write

from conformance._execution.executor import Executor
from conformance._execution.graphs.ops import subject_of
from conformance._execution.graphs.releases import toposort
from conformance._judging.trial import Trial
from conformance._sources.fuzz.growing import grow

NORMAL = "distributions.normal[plain]"
SORT = "pytensor.function([x], pt.sort(x))([3.0, 1.0, 2.0])\n"


def test_a_graph_that_starts_to_raise_everywhere_fails_run_and_compare(planted, cli):
    assert planted("", "run", "--id", NORMAL, "--out", "old").returncode == 0
    assert (
        rows_in("old")[NORMAL, "jax"]["message"]
        == "confirmed on 1 of 1 sample by the unrewritten graph in Python"
    )
    done = planted("drawing raises", "run", "--id", NORMAL, "--out", "new")
    assert done.returncode == 1 and "no longer decided" in done.stdout and "planted refusal" in done.stdout
    status, out, _ = cli("compare", "old", "new")
    assert status == 1 and "planted refusal" in out


def test_op_keeps_a_graph_that_can_no_longer_be_built(planted):
    done = planted("flat sort is not built", "run", "--op", "SortOp", "-k", "sort_of_three_axes and None")
    assert done.returncode == 1 and "planted refusal" in done.stdout


def test_passing_on_empty_arrays_alone_is_lost_support(planted):
    done = planted("declines all but empty", "run", "--id", "ordering.sort[axis:0]")
    assert done.returncode == 1 and rows_in()["ordering.sort[axis:0]", "jax"]["lost_support"]


def test_a_named_backend_that_compared_nothing_is_no_pass(planted):
    done = planted("declines", "check", script(SORT))
    assert done.returncode == 2 and "jax compared nothing: NotImplementedError: planted limit" in done.stdout


def test_a_program_that_dies_before_its_end_is_no_pass(cli):
    status, out, _ = cli("check", script(SORT + "open('absent.csv')"), "-b", "py")
    assert status == 2 and "FileNotFoundError" in out


def test_each_mistake_in_a_case_file_is_named(cli):
    write(
        "slips.py",
        """
        import numpy as np, pytensor.tensor as pt
        from conformance import case, floats
        def made(name, **options):
            return case(lambda x=floats(3): -x, name=name, **options)
        bad_expect = made("bad_expect", expect=lambda x: np.negate(x))
        too_many = made("too_many", expect=lambda x: [x, x])
        twice = made("twice")
        twice = made("twice")
        hidden = (made("in_a_tuple"),)
        @case
        def misspelt(x=floats(3)):
            return pt.negate(x)
        @case
        def unequal(x=floats(3), y=floats(4)):
            return pt.dot(x, y)
        """,
    )
    status, out, _ = cli("run", "slips.py", "-b", "py", "-n", 1)
    told = "\n".join(line for line in out.splitlines() if line.startswith(("Mistake", "Not checked")))
    assert status == 2
    assert all(
        name in told for name in ("bad_expect", "too_many", "twice", "in_a_tuple", "misspelt", "unequal")
    )
    assert cli("list", "slips.py")[0] == 2


def test_one_overflow_does_not_excuse_the_other_elements(cli):
    path = script("pytensor.function([x], pt.arccosh(pt.cosh(x)))([-2.0, 800.0])")
    assert cli("check", path, "-b", "jax", "--no-known")[0] == 1
    assert set(statuses().values()) == {"wrong_value"}


def test_a_crash_that_needs_an_earlier_function_is_reported_with_it(planted):
    done = planted("second function crashes", "check", script(SORT + SORT), "-n", 1)
    assert done.returncode == 1 and "SIGSEGV; only after model.py:4 ran in the same process" in done.stdout
    assert statuses(backend="jax") == {"model.py:4": "pass", "model.py:5": "crash"}


def test_a_fault_on_a_later_call_shows(planted):
    path = script("f = pytensor.function([x], pt.sort(x))\nfor _ in range(100): f([3.0, 1.0])")
    done = planted("later calls drift", "check", path)
    assert statuses(backend="jax") == {"model.py:4": "side_effect"} and "call 42" in done.stdout


def test_an_entry_does_not_excuse_another_fault_of_its_op(planted):
    path = script(
        """
        pytensor.function([x], pt.argsort(x, kind="mergesort"))([3.0, 1.0, 2.0])
        solution = pt.linalg.solve(a := pt.dmatrix(), x, assume_a="sym", lower=True)
        pytensor.function([a, x], solution)([[2, 1], [1, 3]], [1, 2])
        pytensor.function([a], pt.fill_diagonal(a, 0.5))(np.ones((2, 3)))
        """
    )
    assert planted("beside known causes", "check", path).returncode == 1
    assert [(row["known"], row["findings"][0]["resembles"]) for row in rows_in(backend="jax").values()] == [
        (False, "jax-mergesort-is-not-stable"),
        (False, "jax-symmetric-solve-reads-both-halves"),
        (False, "jax-fill-diagonal-of-higher-rank"),
    ]


@pytest.mark.parametrize(("fault", "known"), [("", True), ("beside known causes", False)])
def test_a_known_wrong_distribution_does_not_excuse_another(planted, fault, known):
    assert planted(fault, "run", "--op", "CategoricalRV", "-k", "4_2").returncode == (0 if known else 1)
    assert {row["known"] for row in rows_in(backend="jax").values()} == {known}


def test_the_fuzzer_does_not_take_a_new_fault_for_a_known_one(planted):
    def ends_in_a_solve(number):
        outputs = grow(1, number)[0].outputs
        return "Solve" in subject_of(outputs) and len([*toposort(outputs)]) < 8

    name = f"fuzz:1:{next(filter(ends_in_a_solve, count(1)))}"
    status = planted("beside known causes", "fuzz", "--id", name, "--reduce-seconds", 5).returncode
    row = rows_in()[name, "jax"]
    assert (status, row["status"], row["known"]) == (1, "wrong_value", False)


@pytest.mark.parametrize("reduce", [[], ["--reduce"]])
def test_a_known_cause_inside_a_larger_graph_is_known_with_or_without_reduce(cli, reduce):
    path = script("pytensor.function([x], abs(x).astype('float32').sum())([1.0, 2.0])")
    assert cli("check", path, "-b", "jax", *reduce)[0] == 0
    assert rows_in()["model.py:4", "jax"]["known"]


def test_a_worker_imports_this_pytensor_when_another_has_come_first_on_the_path(
    cache, plantable_pytensor, monkeypatch
):
    monkeypatch.syspath_prepend(plantable_pytensor)
    x = pt.dvector("x")
    with closing(Executor(cache, timeout=60)) as executor:
        assert Trial(graph_of(-x, {x: [1.0]}), executor).row("py").status == "pass"


def test_the_copy_on_pythonpath_is_the_one_judged(planted):
    assert planted("sort is reversed", "run", "--id", "ordering.sort[axis:0]").returncode == 1


def test_a_program_that_imports_another_pytensor_is_refused(cli, plantable_pytensor):
    Path("pytensor").symlink_to(plantable_pytensor / "pytensor")
    status, _, errors = cli("check", script(SORT), "-b", "py")
    assert status == 2 and "imports another PyTensor" in errors


@pytest.mark.parametrize("setting", [{"PYTENSOR_FLAGS": "floatX=float32"}, {"PYTENSORRC": "rc"}])
def test_check_uses_and_records_the_settings_of_the_user(planted, setting):
    write("rc", "[global]\nfloatX = float32\n")
    path = script("v = pt.vector()\npytensor.function([v], pt.exp(v))(np.ones(2, pytensor.config.floatX))")
    done = planted("float32 exp", "check", path, **setting)
    assert statuses(backend="jax") == {"model.py:5": "wrong_value"} and "floatX=float32" in done.stdout


def test_flags_are_recorded_and_a_bare_compiler_name_works():
    flags = {"optimizer_excluding": "fusion", "cxx": Path(shutil.which("g++")).name}
    done = harness(
        "run", "--id", "unary.exp[plain]", "-b", "py", PYTENSOR_FLAGS=",".join(map("=".join, flags.items()))
    )
    assert done.returncode == 0 and "optimizer_excluding=fusion" in done.stdout
    assert json.loads(Path("reports/latest/results.json").read_bytes())["environment"]["settings"] == flags


def test_every_element_of_a_draw_is_read(planted):
    path = script(
        "pytensor.function([], pt.random.normal(size=1000, rng=pytensor.shared(np.random.default_rng(0))))()"
    )
    planted("late elements are NaN", "check", path)
    assert statuses(backend="jax") == {"model.py:4": "wrong_value"}


@pytest.mark.parametrize("fault", ["rare NaN", "clipped"])
def test_the_tails_of_a_distribution_are_seen(planted, fault):
    planted(fault, "run", "--id", NORMAL)
    assert statuses(backend="jax") == {NORMAL: "wrong_value"}


@pytest.mark.slow
def test_the_gradient_of_an_orthonormal_factor_is_seen(planted):
    planted("eigenvector gradient", "run", "--op", "Eigh", "-k", "grad")
    assert "wrong_value" in statuses(backend="cvm").values()


def test_a_full_disk_is_no_finding(cli):
    status, _, errors = cli("check", script("pytensor.function([x], pt.log10(x))([2.0])"), "-b", "faulty")
    assert status == 2 and "no space is left" in errors


def test_a_graph_too_deep_to_print_gets_a_verdict(executor):
    x = y = pt.dvector("x")
    for _ in range(1000):
        y = y[::-1]
    assert Trial(graph_of(y, {x: [1.0, 2.0]}), executor, with_reference=False).row("cvm").status == "pass"


def test_a_second_run_into_one_folder_is_refused(cli):
    journal = write("out/journal.jsonl", "the first run's")
    with FileLock("out/.lock"):
        status, _, errors = cli("run", "--id", "unary.exp[plain]", "--out", "out")
    assert status == 2 and "another run is writing" in errors and journal.read_text() == "the first run's"
