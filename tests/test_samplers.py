"""`check` and `check_model` with the real PyMC and its samplers."""

from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, rows_in, write

from conformance import check_model

pm = pytest.importorskip("pymc")
pytestmark = pytest.mark.slow

# JAX's ndtri_exp is -inf below about -710, which is where this posterior lies.
MODEL = """
import pymc as pm, pytensor.tensor as pt
with pm.Model():
    rate = pm.LogNormal("rate", 0, 0.2, initval=0.6)
    pm.Potential("tail", -(pt.ndtri_exp(-650 * rate) + 41) ** 2)
    {}
"""
SAMPLE = "pm.sample(40, tune=60, chains=2, random_seed=1, progressbar=False, {})"


def test_a_small_model_under_the_default_sampler(cli):
    status, out, _ = cli(
        "check", write("model.py", MODEL.format(SAMPLE.format(""))), "-b", "numba", "-b", "jax"
    )
    assert "NUTS[nutpie]" in Path("reports/latest/script.log").read_text()
    assert "numba: the log-density can be trusted; the gradient can be trusted" in out
    assert (
        "jax: the log-density CANNOT BE TRUSTED" in out
        and "The log-density of tail (a Potential) on jax" in out
    )
    assert "jax-ndtri-exp-underflows" in out and "use numba" in out and status != 2


@pytest.mark.parametrize(
    "how",
    [
        SAMPLE.format("nuts_sampler='pymc', cores=2"),
        SAMPLE.format("nuts_sampler='numpyro'"),
        SAMPLE.format("nuts_sampler='blackjax'"),
        SAMPLE.format("nuts_sampler='nutpie', compile_kwargs={'mode': 'JAX', 'gradient_backend': 'jax'}"),
        "import nutpie; nutpie.sample(nutpie.compile_pymc_model(pm.modelcontext(None)), draws=40)",
        "pm.find_MAP(progressbar=False)",
        "pm.fit(50, random_seed=1, progressbar=False)",
    ],
    ids=["children", "numpyro", "blackjax", "nutpie on jax", "nutpie alone", "find_MAP", "ADVI"],
)
def test_each_sampler_has_its_log_density_checked(cli, how):
    _, out, _ = cli("check", write("model.py", MODEL.format(how)), "-b", "jax")
    assert "CANNOT BE TRUSTED" in out and "(a Potential) on jax" in out and "Not checked" not in out
    assert "wrong_shape" not in {row["status"] for row in rows_in().values()}
    assert any(
        "gradient" in row["roles"] and row["status"] == "pass" for row in rows_in(backend="cvm").values()
    )


def test_a_log_density_that_is_never_called_is_no_pass(cli):
    status, out, _ = cli(
        "check",
        write("model.py", MODEL.format("pm.modelcontext(None).compile_logp(); pm.draw(rate)")),
        "-b",
        "py",
    )
    assert status == 2 and "a log-density was compiled" in out


def test_the_initial_point_is_not_held_against_jax(cli):
    model = "pm.LKJCholeskyCov('c', n=2, eta=2, sd_dist=pm.Exponential.dist(1))"
    model += "; pm.modelcontext(None).initial_point()"
    assert cli("check", write("model.py", MODEL.format(model)), "-b", "jax", "--no-known")[0] == 2
    assert not rows_in(backend="jax")


def test_check_model_takes_a_trace_and_checks_the_draws():
    with pm.Model() as model:
        pm.Categorical("answer", pm.Dirichlet("p", np.ones(3)), observed=[0] * 9 + [1, 2])
        trace = pm.sample(20, tune=20, chains=1, random_seed=1, progressbar=False)
    verdict = check_model(model, trace, backends=["py"])
    assert verdict == {name: {"cvm": "pass", "py": "pass"} for name in ("logp", "dlogp", "draws")}
    assert verdict.passed and verdict._repr_html_().count("<td>can be trusted</td>") == 6
    verdict = check_model(model, trace, backends=["jax"], raises=False)
    posterior, _, draws, *rest = str(verdict).splitlines()
    assert (
        "the model is computed correctly" in posterior and "the predictive draws CANNOT BE TRUSTED" in draws
    )
    assert not verdict.passed and "jax-categorical-takes-logit" in "".join(rest) and "cvm" not in str(verdict)


def test_check_model_takes_the_natural_scale_and_sees_what_jax_samplers_run():
    with pm.Model() as model:
        pm.Bernoulli("y", pm.HalfNormal("p"), observed=[1, 1])
    assert check_model(model, [{"p": 0.5}], backends=["jax"])["logp"]["jax"] == "pass"
    with pytest.raises(AssertionError, match="logp for JAX samplers on jax"):
        check_model(model, [{"p": 1.5}], backends=["jax"])


def test_check_model_takes_a_minibatch():
    with pm.Model() as model:
        x, y = pm.Minibatch(np.arange(9.0), np.ones(9), batch_size=3)
        pm.Normal("y", pm.Normal("b") * x, observed=y, total_size=9)
    assert "y ~ Normal  held to the textbook law: right" in str(check_model(model, backends=["py"]))


def test_a_compound_step_in_spawned_chains_is_checked(cli):
    status, out, _ = cli("check", ROOT / "tests" / "spawned_model.py", "--own-backend")
    assert status == 0 and "spawned_model.py:11: the model is computed correctly (on numba)" in out, out


def test_the_answer_names_the_line_the_variable_the_cause_and_the_way_round(cli):
    program = """
        import numpy as np, nutpie, pymc as pm
        with pm.Model() as model:
            x = pm.Data("x", 1.0)
            pm.Censored("t", pm.Gamma.dist(2, x * pm.LogNormal("rate", 0, 0.01)), None, 5.0, observed=5.0)
        compiled, options = nutpie.compile_pymc_model(model), dict(draws=20, tune=40, chains=1, seed=1)
        nutpie.sample(compiled, **options)
        nutpie.sample(compiled.with_data(x=7.5), **options)
    """
    status, out, _ = cli("check", write("model.py", program), "--own-backend")
    assert status == 1 and "model.py:7: the posterior CANNOT BE TRUSTED (on every backend)" in out, out
    assert out.startswith("model.py:6: the model is computed correctly (on numba)")
    assert "The log-density of t ~ Censored(Gamma) on every backend (model.py:7): " in out
    assert "pymc-logccdf-from-logcdf" in out and "gammaincc" in out
    assert not any(word in out for word in ("cvm", "100%", "resembles")) and " 0 new" in out
    assert "<svg" in Path("reports/latest/index.html").read_text()


def test_a_gradient_that_a_known_cause_spoils_is_put_down_to_its_variable(cli):
    program = """
        import pymc as pm
        with pm.Model() as model:
            pm.HurdlePoisson("y", 0.8, pm.math.exp(pm.Normal("m")), observed=[0, 900])
        model.compile_dlogp()({"m": 6.8})
    """
    status, out, _ = cli("check", write("model.py", program), "--own-backend")
    assert status == 1 and "gradient of y ~ HurdlePoisson" in out and "pymc-hurdle-of-large-mean" in out
