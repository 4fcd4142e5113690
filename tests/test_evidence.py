"""A pass needs evidence. Each fault is planted in a copy of the real PyTensor, and run as a user would."""

from importlib.util import find_spec
from pathlib import Path

import pytest
from helpers import environment, rows_in, script, statuses

from conformance._ledger.matching import Ledger
from conformance._ledger.verifying import verification
from conformance._reports import storage

with_pymc = pytest.mark.skipif(not find_spec("pymc"), reason="it needs PyMC")

SEPARATED = """
import pymc as pm
with pm.Model() as model:
    dose = np.array([-900.0, -400, 500, 1000, 950])
    pm.Bernoulli("y", logit_p=pm.Normal("slope") * dose, observed=[0, 0, 1, 1, 0])
logp = model.compile_logp(mode=pytensor.compile.Mode("py", "fast_run"))
for slope in (0.0, 0.8, 1.1, 1.4):
    logp({"slope": slope})
"""


@with_pymc
@pytest.mark.parametrize(
    ("fault", "status", "words"), [("", 0, "can be trusted"), ("unstable softplus", 1, "CANNOT")]
)
def test_a_log_density_that_overflows_on_one_backend(planted, fault, status, words):
    done = planted(fault, "check", script(SEPARATED))
    assert done.returncode == status and f"jax: the log-density {words}" in done.stdout


def test_a_backend_that_loses_a_stabilised_form(planted):
    path = script(
        """
        pytensor.function([x], pt.log(1 + pt.exp(x)))([0.5, 800.0])
        pytensor.function([x], pt.log(pt.sigmoid(x)))([0.5, -800.0])
        """
    )
    assert planted("unstable softplus", "check", path).returncode == 1
    assert list(statuses(backend="jax").values()) == ["wrong_value"] * 2


@pytest.mark.parametrize(
    ("rewrite", "case"),
    [
        ("logdiffexp_to_log1mexpdiff", "logs_of_exps"),
        ("local_log_kv", "special_forms"),
        ("local_log_iv", "special_forms"),
    ],
)
def test_a_stabilising_rewrite_that_is_gone_fails_the_run(planted, rewrite, case):
    done = planted(f"without {rewrite}", "run", "--id", f"identities.{case}[plain]")
    assert done.returncode == 1 and rows_in(backend="cvm")[f"identities.{case}[plain]"]["lost_evidence"]


def test_one_wrong_element_of_a_long_or_a_narrow_gradient(planted):
    path = script(
        """
        for size, dtype in ((2000, "float64"), (5, "float32")):
            z = pt.vector("z", dtype=dtype)
            cost = -((pt.cumsum(z) - np.linspace(3, 4, size, dtype=dtype)) ** 2 + z**2).sum() / 2
            pytensor.function([z], pt.grad(cost, z))(np.zeros(size, dtype))
        """
    )
    done = planted("last gradient of cumsum", "check", path)
    findings = [finding for row in rows_in(backend="cvm").values() for finding in row["findings"]]
    assert done.returncode == 1 and [finding["index"] for finding in findings] == [[1999], [4]]


@pytest.mark.slow
def test_no_form_of_gradient_turns_the_differences_off(planted):
    path = script(
        """
        y, noise = pt.tanh(x), pt.random.normal(size=2, rng=pytensor.shared(np.random.default_rng(0)))
        for gradient in (
            pt.grad((y * pytensor.gradient.disconnected_grad(x + 1)).sum(), x),
            pt.grad((y - abs(x)).sum(), x),
            pt.grad((y * (held := pt.exp(x))).sum(), x, consider_constant=[held]),
            pt.grad(None, x, known_grads={y: x + 1}),
            pt.grad((y * (1 + noise**2)).sum(), x),
        ):
            pytensor.function([x], gradient)  # never called
            pytensor.function([x], gradient)([0.0, 0.0])
        """
    )
    for fault, status, expected in (("", 0, "pass"), ("gradient of tanh", 1, "wrong_value")):
        assert planted(fault, "check", path).returncode == status
        assert [s for name, s in statuses(backend="cvm").items() if ":gradient" in name] == [expected] * 5


def test_a_gradient_whose_cost_got_no_input_is_not_trusted(cli):
    path = script(
        """
        gradient = pytensor.graph.clone_replace(pt.grad(pt.sin(x).sum(), x), {x: (other := pt.dvector())})
        pytensor.function([other], gradient)([0.5])
        """
    )
    status, out, _ = cli("check", path, "-b", "py")
    assert status == 2 and "py: the gradient could not be verified" in out


def test_a_hook_that_fails_is_told(cli):
    path = script(
        """
        import conformance._sources.capture.derivations as watching
        watching.gradient_program = None
        pytensor.function([x], pt.grad(pt.sin(x).sum(), x))([0.5])
        """
    )
    status, out, _ = cli("check", path, "-b", "py")
    assert status == 2 and "its cost could not be recorded: TypeError" in out


def test_one_decided_point_does_not_make_a_gradient_trusted(cli):
    path = script(
        """
        f = pytensor.function([x], pt.grad((x / pt.sqrt(1 + pt.exp(x) * pt.exp(x))).sum(), x))
        f([0.5]), f([np.inf])
        """
    )
    status, out, _ = cli("check", path, "-b", "py")
    assert set(statuses().values()) == {"pass"}
    assert status == 2 and "can be trusted" not in out and "on call_2" in out


def test_an_exception_inside_grad_is_a_finding_and_a_misuse_is_none(planted):
    path = script(
        """
        import contextlib
        for cost in (x, pt.dscalar(), pt.tanh(x).sum()):
            with contextlib.suppress(Exception):
                pt.grad(cost, x)
        """
    )
    done = planted("gradient of tanh raises", "check", path)
    assert done.returncode == 1 and statuses() == {("model.py:7:gradient", "cvm"): "error"}


def test_a_broken_gradient_rule_is_a_finding_and_a_missing_one_is_none(cli):
    path = script(
        """
        import contextlib
        from pytensor.graph.op import Op

        class Without(Op):
            itypes = otypes = [x.type]

            def perform(self, node, inputs, outputs):
                outputs[0][0] = inputs[0].copy()

        class Broken(Without):
            def pullback(self, inputs, outputs, cotangents):
                return [pt.as_tensor(object())]

        with contextlib.suppress(NotImplementedError):
            pt.grad(Without()(x).sum(), x)
        with contextlib.suppress(NotImplementedError):
            pt.grad(Broken()(x).sum(), x)
        """
    )
    assert cli("check", "-b", "py", path)[0] == 1
    assert statuses() == {("model.py:20:gradient", "cvm"): "error"}


@with_pymc
def test_an_exception_inside_logp_is_a_finding(cli):
    path = script(
        """
        import pymc as pm
        with pm.Model() as model:
            pm.Normal("y")
        pm.distributions.continuous.check_parameters = None
        model.logp()
        """
    )
    assert cli("check", path, "-b", "py")[0] == 1
    assert statuses() == {("model.py:8:log-density", "cvm"): "error"}


@pytest.mark.parametrize(
    ("fault", "draws", "words"),
    [
        ("one stream", "normal(rng=rng()), pt.random.normal(rng=rng())", "of output 0 depend"),
        (
            "covariance is dropped",
            "multivariate_normal(np.zeros(6), COV, rng=rng())",
            "element 0 and element 5",
        ),
        ("rows are equal", "laplace(size=(2, 50), rng=rng())", "another"),
        ("last is zero", "cauchy(size=100, rng=rng())", "element 99"),
    ],
)
def test_draws_are_judged_jointly(planted, fault, draws, words):
    path = script(
        f"""
        COV, rng = np.eye(6), lambda: pytensor.shared(np.random.default_rng())
        COV[0, 5] = COV[5, 0] = 0.9
        pytensor.function([], [pt.random.{draws}])()
        """
    )
    done = planted(fault, "check", path)
    assert done.returncode == 1 and words in rows_in(backend="jax")["model.py:6"]["message"]


def test_a_cause_is_not_fixed_while_impossible_values_are_drawn(planted):
    planted("categories are smoothed", "run", "--id", "distributions.of_weights[name:categorical+size:4_2]")
    ledger, rows = Ledger(environment(), anywhere=True), storage.read(Path("reports/latest")).results
    (entry,) = (entry for entry in ledger.content.known if entry.id == "jax-categorical-takes-logit")
    assert verification(entry, ledger, rows).outcome == "not_fixed" and "probability zero" in rows[-1].message


def test_an_error_that_becomes_a_wrong_value_is_a_regression(planted, cli):
    for fault, side in (("", "old"), ("Bessel functions", "new")):
        planted(fault, "run", *(f"--id=special_functions.j{n}[plain]" for n in (0, 1)), "--out", side)
    status, out, _ = cli("compare", "old", "new")
    broke, _, otherwise = out.partition("Changed otherwise")
    assert status == 1 and "j0[plain] on jax: error -> wrong_value" in broke and "no_such_method" in otherwise


def test_a_crash_or_a_dead_program_is_a_regression(planted, cli):
    path = script(
        """
        pytensor.function([x], pt.tanh(x))([0.5, 2.0])
        pytensor.function([x], pt.softplus(x) / pt.exp(x) * pt.sinh(x + 1))([1000.0])
        pytensor.function([x], pt.cumsum(x))([0.5, 2.0])
        """
    )
    planted("", "check", path, "--out", "old")
    assert statuses("old", "jax")["model.py:5"] == "inconclusive"
    for fault, words in (
        ("softplus aborts", "inconclusive -> crash"),
        ("cumsum is not built", "the program raised"),
    ):
        planted(fault, "check", path, "--out", "new")
        status, out, _ = cli("compare", "old", "new")
        assert status == 1 and words in out


def test_a_crash_that_the_reference_shares_sets_no_standard(cli):
    path = script(
        """
        pytensor.config.mode, rate, rows = "NUMBA", pt.dscalar(), pt.dmatrix()
        paid = pytensor.graph.vectorize_graph(pytensor.ifelse(rate > 0, x * (1 - rate), x), {x: rows})
        pytensor.function([rate, rows], paid)(0.25, [[4.0, 8.0], [2.0, 6.0]])
        """
    )
    assert cli("check", path, "-b", "cvm", "--no-known")[0] == 1
    assert statuses() == {("model.py:6", "cvm"): "error", ("model.py:6", "numba"): "pass"}


ARCCOSH = "pytensor.function([x], pt.arccosh(pt.cosh(x)))([-2.0])"


def test_wrong_numbers_from_a_known_cause_fail_a_check(cli):
    status, out, _ = cli("check", script(ARCCOSH), "-b", "jax")
    assert status == 1 and all(row["known"] for row in rows_in().values())
    assert "wrong results on jax, py, though the causes are known" in out.replace("py, jax", "jax, py")
