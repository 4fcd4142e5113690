"""A fit is judged by the functions that its sampler really had, with the real PyMC and its samplers."""

import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
from helpers import command, rows_in, statuses, write

from conformance import check_model

pm = pytest.importorskip("pymc")
pytestmark = pytest.mark.slow

OPENING = """
import os, numpy as np, pymc as pm, pytensor, pytensor.tensor as pt
quick = dict(draws=20, tune=40, chains=1, random_seed=1, progressbar=False, compute_convergence_checks=False)
own = dict(quick, nuts_sampler="pymc")
"""
# The program registers code for its own Op: right in Python, and `{numba}` and `{jax}` on those backends.
CUBE = """
import numba
from pytensor.link.jax.dispatch import jax_funcify
from pytensor.link.numba.dispatch import numba_funcify

class Cube(pytensor.graph.Op):
    __props__ = ()
    def make_node(self, x): return pytensor.graph.Apply(self, [x], [x.type()])
    def perform(self, node, inputs, outputs): outputs[0][0] = {python}
    def pullback(self, inputs, outputs, cotangents): return [3 * inputs[0] ** 2 * cotangents[0]]

numba_funcify.register(Cube)(lambda op, **_: numba.njit(lambda x: {numba}))
jax_funcify.register(Cube)(lambda op, **_: lambda x: {jax})
with pm.Model() as model:
    pm.Normal("y", Cube()(pm.Normal("a", 2, 2, shape=1)), 1, observed=[27.0])
"""
EXGAUSSIAN = """
with pm.Model() as model:
    pm.ExGaussian("y", pm.Normal("mu"), 1, nu=pm.Data("nu", 1.0), observed=np.linspace(-1, 2, 9))
"""
BLACKJAX = """
import blackjax, jax
from pymc.sampling.jax import get_jaxified_logp
nuts, start = blackjax.nuts(get_jaxified_logp(model), 0.1, np.ones(1)), [*model.initial_point().values()]
step = lambda state, key: (state := nuts.step(key, state)[0], state.position)
loop = jax.jit(lambda keys: jax.lax.scan(step, nuts.init(start), keys)[1])
print(loop(jax.random.split(jax.random.key(0), 40))[0].tolist())
"""


def cube(python="inputs[0] ** 3", numba="x**3", jax="x**3"):
    return CUBE.format(python=python, numba=numba, jax=jax)


def program(*parts):
    return write("model.py", OPENING + "".join(map(textwrap.dedent, parts)))


@pytest.fixture
def check(cli):
    return lambda *parts: cli("check", program(*parts), "--own-backend")


def wrong():
    """The rows that diverge, by their names less the file's."""
    return {name.split(":", 1)[1]: row for (name, _), row in rows_in().items() if row["findings"]}


def causes():
    return {finding["known"] for row in rows_in().values() for finding in row["findings"]}


@pytest.mark.parametrize(
    "fit",
    [
        "pm.sample(model=model, **quick)",
        "with model: pm.sample(step=pm.Slice(), **quick)",
        "with model: step = pm.NUTS()\nwith model: pm.sample(step=step, **own | dict(chains=2, cores=2))",
    ],
    ids=["nutpie", "slice", "a step built before"],
)
def test_a_slip_in_the_programs_own_numba_code_is_found(check, fit):
    status, out, _ = check(cube(numba="x * 3"), fit)
    last = len(Path("model.py").read_text().splitlines())
    assert status == 1 and f"model.py:{last}: the posterior CANNOT BE TRUSTED (on numba)" in out
    assert any(row["ops_at_fault"] == ["Cube"] for row in wrong().values())


@pytest.mark.parametrize(
    "fit",
    [
        "pm.sample(model=model, nuts_sampler='numpyro', **quick)",
        "pm.sample(model=model, compile_kwargs={'mode': 'JAX', 'gradient_backend': 'jax'}, **quick)",
        BLACKJAX,
    ],
    ids=["numpyro", "nutpie", "own loop"],
)
def test_the_gradient_that_jax_takes_of_the_programs_own_code_is_judged(check, fit):
    status, _, _ = check("import jax\n", cube(jax="x * x * jax.lax.stop_gradient(x)"), fit)
    assert status == 1 and [name.rpartition(":")[2] for name in wrong()] == ["jax.grad"]


def test_check_model_judges_the_callers_own_code():
    done = command(
        [
            sys.executable,
            program(cube(numba="x * 3"), "__import__('conformance').check_model(model, backends=['numba'])"),
        ]
    )
    assert "the log-density CANNOT BE TRUSTED (on numba)" in done.stderr and "`Cube`" in done.stderr


def test_a_frozen_model_is_judged(check):
    model = """
        with pm.Model() as model:
            pm.TruncatedNormal("y", pm.Normal("mu"), 0.2, lower=-12, upper=12, observed=[0.1, -0.2, 0.3])
        pm.sample(model=pm.model.transform.optimization.freeze_model(model), nuts_sampler="numpyro", **quick)
    """
    assert check(model)[0] == 1 and causes() == {"jax-autodiff-through-masked-branch"}


def test_a_second_fit_on_cached_functions_is_judged_with_its_data(check):
    fits = """
        with pm.model.transform.optimization.freeze_model(model):
            pm.sample(**own)
            pm.set_data({"nu": 0.049})
            pm.sample(**own)
    """
    status, out, _ = check(EXGAUSSIAN, fits)
    assert status == 1 and causes() == {"pymc-exgaussian-drops-a-small-nu"}
    assert "model.py:9: the model is computed correctly" in out and list(wrong()) == ["11:y"]
    assert {"model.py:11:gradient", "model.py:11:(trace)"} <= statuses(backend="numba").keys()


def test_each_of_many_fits_is_judged_and_told(check):
    fits = """
        import nutpie
        compiled = nutpie.compile_pymc_model(model)
        for nu in [1.0] * 20 + [0.049]:
            nutpie.sample(compiled.with_data(nu=np.array(nu)), draws=20, tune=50, chains=1, seed=1)
    """
    status, out, progress = check(EXGAUSSIAN, fits)
    assert status == 1 and "computed correctly" not in out
    assert {finding["sample"].partition(":")[0] for finding in wrong()["11:y"]["findings"]} == {"fit_21"}
    assert progress.count("posterior computed correctly") == 20 and "fit 21: posterior WRONG" in progress


@pytest.mark.parametrize(("nu", "status"), [(1.0, 0), (0.02, 1)])
def test_the_programs_own_jax_loop_has_its_variables_judged_and_gives_what_it_does_alone(check, nu, status):
    assert check(EXGAUSSIAN, f"model['nu'].set_value({nu})", BLACKJAX)[0] == status
    assert {row["judged"]["name"] for row in rows_in().values() if row["judged"]} == {"mu", "y", "(total)"}
    assert command([sys.executable, "model.py"]).stdout in Path("reports/latest/script.log").read_text()


@pytest.mark.parametrize(
    ("plant", "fit"),
    [
        (
            "pm.Model.logp = lambda m, vars=None, jacobian=True, sum=True: logp(m, vars, not sum, sum)",
            "pm.sample(**own)",
        ),
        (
            "pm.Model.logp = lambda m, vars=None, **k: logp(m, vars or m.basic_RVs, **k)",
            "pm.sample(step=pm.Metropolis(), **quick)",
        ),
        (
            "pm.Model.logp = lambda m, vars=(), **k: logp(m, vars or m.basic_RVs + m.potentials * 2, **k)",
            "model.compile_logp()({'rate_log__': 0.3})",
        ),
        (
            "made = (kind := pm.model.core.ValueGradFunction).__init__\n"
            "kind.__init__ = lambda f, costs, *a, **k: made(f, [2 * costs[0]], *a, **k)",
            "pm.sample(**own)",
        ),
    ],
    ids=["no Jacobian", "no potential", "a potential twice", "the sampler's own scaling"],
)
def test_the_total_is_held_to_its_parts(check, plant, fit):
    model = f"""
        with pm.Model() as model:
            pm.Potential("tilt", -pm.Gamma("rate", 2, 1) / 2)
            {fit}
    """
    assert check(f"logp = pm.Model.logp\n{plant}\n", model)[0] == 1
    assert {finding["judge"] for row in wrong().values() for finding in row["findings"]} == {
        "the sum of its terms"
    }


@pytest.mark.parametrize(
    ("observed", "status"),
    [
        ("counts", 1),
        ("pm.Data('counts', counts)", 1),
        ("np.append(counts, np.nan)", 1),
        ("counts.round()", 0),
    ],
)
def test_a_cast_that_changes_a_count_is_a_fault(check, observed, status):
    model = f"""
        counts = np.array([0.3, 0.29, 0.57]) * 100
        with pm.Model() as model:
            pm.Poisson("y", pm.Gamma("mu", 1, 0.01), observed={observed})
        model.compile_logp(mode="FAST_COMPILE")(model.initial_point())
    """
    assert check(model)[0] == status
    assert [row["findings"][0]["got"] for row in wrong().values()] == ["28"] * status


def test_variables_are_judged_where_every_draw_has_rounded_onto_an_edge(check):
    edge = """
        with pm.Model() as model:
            p = pm.Beta("p", 1, 1)
            pm.Potential("push", -((model.rvs_to_values[p] - 45) ** 2))
            pm.ExGaussian("y", p, 1, nu=0.04, observed=[3.0])
            assert (pm.sample(**quick).posterior["p"] == 1).all()
    """
    assert check(edge)[0] == 1 and "pymc-exgaussian-drops-a-small-nu" in causes()


def test_a_fit_whose_variables_were_not_judged_is_not_trusted(check):
    model = """
        import conformance._pymc.variables.model as judging
        judging.ModelJudge = None
        with pm.Model():
            pm.Normal("mu")
            pm.sample(**own)
    """
    status, out, _ = check(model)
    assert (
        status == 2
        and "the posterior could not be verified" in out
        and "log-density can be trusted" not in out
    )


def test_a_judge_that_crashes_after_one_fit_loses_neither_the_next_nor_the_programs_end(check):
    status, out, _ = check(
        cube(python="os.abort()"),
        "pm.sample(model=model, **quick)",
        EXGAUSSIAN,
        "pm.sample(model=model, **own)\nprint('the end')",
    )
    assert status == 2 and "the posterior could not be verified" in out and "is computed correctly" in out
    assert "the end" in Path("reports/latest/script.log").read_text()


def test_the_programs_results_and_random_streams_are_those_of_a_run_alone(check):
    model = """
        np.random.seed(1)
        with pm.Model() as model:
            mu = pm.HalfNormal("mu")
            logp = lambda value, mu: pm.logp(pm.Normal.dist(mu), value)
            random = lambda mu, rng=None, size=None: np.random.normal(mu, 1, size)
            pm.CustomDist("y", mu, logp=logp, random=random, observed=[1.0, 2.0])
            draw = pm.compile([], pm.Normal.dist(), random_seed=3)
            for seed in (1, 2):
                trace = pm.sample(**own | {"random_seed": seed})
                drawn = pm.sample_posterior_predictive(trace, random_seed=seed, progressbar=False)
                print("RESULT", draw(), float(drawn.posterior_predictive["y"].sum()), np.random.rand())
    """
    # Numba's code differs in the last digits between a first run and those from its cache.
    command([sys.executable, program(model)])
    assert check(model)[0] == 0
    alone = command([sys.executable, "model.py"]).stdout.splitlines()
    assert len(alone) == 2 and alone == [
        line for line in Path("reports/latest/script.log").read_text().splitlines() if "RESULT" in line
    ]


def test_one_infinite_predictive_draw_between_the_usual_calls_is_found(check):
    model = """
        with pm.Model():
            pm.Truncated("y", pm.Logistic.dist(pm.Normal("mu"), 0.25), lower=1.0, observed=[1.1])
            trace = [{"mu": -12.0 if n == 37 else 0.5} for n in range(99)]
            pm.sample_posterior_predictive(trace, progressbar=False)
    """
    assert check(model)[0] == 1 and causes() == {"pymc-truncated-draws-in-the-upper-tail"}


def test_a_models_report_holds_none_of_its_arrays(check):
    model = """
        with pm.Model():
            b, age = pm.Normal("b"), pm.Data("age", 41.125 + np.arange(12))
            pm.ExGaussian("salary", 76000 + b * age, 4000, nu=150, observed=71234.5 + 1000 * np.arange(12))
            pm.Potential("p", -pt.arccosh(pt.cosh(b)))
            pm.sample(**own)
    """
    assert check(model)[0] == 1
    for name in ("results.json", "index.html"):
        text = Path("reports/latest", name).read_text()
        assert not any(f"{41 + n}.125" in text for n in range(12))
        assert sum(f"{71 + n}234.5" in text for n in range(12)) <= 2


def test_a_model_of_more_variables_than_numpy_adds_at_once():
    with pm.Model() as model:
        for n in range(40):
            pm.Normal(f"x{n}")
    assert check_model(model, [{f"x{n}": np.array(n / 40) for n in range(40)}], backends=["numba"]).passed
