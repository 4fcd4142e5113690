"""`check` and the Python calls."""

import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytensor.tensor as pt
import pytest
from helpers import command, rows_in, script, statuses, write

from conformance import check_graph, check_model
from conformance._sources.capture.assembly import Replay
from conformance._sources.capture.plugin import Plugin
from conformance._sources.capture.programs import Launch, watch
from conformance._sources.capture.records import Instructions


@pytest.mark.slow
def test_what_ran_before_the_script_died_is_checked_with_its_state(cli):
    path = script(
        """
        total, other = pytensor.shared(np.zeros(2)), pt.dvector()
        step = pytensor.function([x], pt.sin(other), updates={total: total + x}, givens={other: total})
        step(x=np.ones(2)), step(np.ones(2))
        pytensor.function([x], abs(x))([float(sys.argv[1])])
        noise = pt.random.normal(size=2, rng=pytensor.shared(np.random.default_rng(0)))
        pytensor.function([], noise)()
        os.abort()
        """
    )
    status, out, _ = cli("check", path, "-b", "faulty", "--", "-3")
    assert status == 1 and "SIGABRT" in out
    assert statuses(backend="faulty") == {
        "model.py:5": "wrong_value",
        "model.py:7": "pass",
        "model.py:9": "pass",
    }
    # Only the second call has a total whose sine is not zero.
    assert [f["sample"] for f in rows_in()["model.py:5", "faulty"]["findings"]] == ["call_2"]


def test_calls_are_bounded_and_copied_before_they_change(cache):
    path = script(
        """
        f, values = pytensor.function([x], x, mode="FAST_COMPILE"), np.zeros(4)
        for n in range(20_000):
            values[0] = n
            f(values[::2])
        """
    )
    launch, instructions = (
        Launch(str(path), [], False, cache, 60),
        Instructions(f"{Plugin.__module__}:Plugin"),
    )
    (samples,) = (graph.samples for graph in watch(launch, instructions, Path("spool"), Replay()).graphs)
    given = [sample.fresh()[0] for sample in samples]
    assert [value[0] + 1 for value in given] == [*range(1, 9), 16, 32, 64, 256, 702, 1024, 4096, 16384]
    assert not given[0].flags.c_contiguous


def test_a_module_that_calls_nothing_is_no_pass(cli):
    script("pytensor.function([x], x)")
    status, _, errors = cli("check", "-m", "model", "-b", "py")
    assert status == 2 and "called no PyTensor function" in errors


def test_a_real_bug_becomes_a_script_that_fails(cli):
    path = script("pytensor.function([x], abs(abs(x).astype('float32').sum()))(np.arange(5.0))")
    assert cli("check", path, "-b", "jax", "--no-known", "--reduce")[0] == 1
    reproducer = Path("reports/latest", rows_in()["model.py:4", "jax"]["reproducer"])
    source = reproducer.read_text()
    assert "pt.sum(x" in source and "abs" not in source and len(source.splitlines()) <= 30
    assert "AssertionError: float64" in command([sys.executable, reproducer]).stderr
    sound = write("sound.py", source.replace('"JAX"', '"FAST_COMPILE"'))
    assert command([sys.executable, sound]).returncode == 0


def test_check_graph():
    x = pt.dvector("x")
    assert check_graph(abs(x), {x: [1, -2]}, backends=["py"]) == {"cvm": "pass", "py": "pass"}
    with pytest.raises(
        AssertionError, match=r"(?s)Does not conform on faulty \(wrong_value\).*worst element"
    ):
        check_graph(pt.sin(x), {x: [1.0]}, backends=["faulty"])
    with pytest.raises(ValueError, match="no value is given for the input x"):
        check_graph(x, {})


def test_check_model_leaves_the_initial_point():
    """PyMC is optional, so this has only the parts of a model that the call reads."""
    x = pt.dvector("x")
    model = SimpleNamespace(
        value_vars=[x],
        continuous_value_vars=[x],
        check_bounds=True,
        initial_point=lambda random_seed: {"x": np.zeros(2)},
        logp=lambda: abs(x),
        dlogp=lambda: pt.sin(x),
    )
    with pytest.raises(AssertionError, match=r"dlogp on faulty(?s:.*)on sample_2, sample_3"):
        check_model(model, backends=["faulty"])
