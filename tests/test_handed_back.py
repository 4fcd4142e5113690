"""What PyMC returns is judged: the trace, the sampler's draws, predictive draws, and what helpers build."""

import contextlib
import textwrap

import numpy as np
import pytensor.tensor as pt
import pytest
from helpers import rows_in, write

from benchmarks import score_test
from conformance._judging.in_place import in_python
from conformance._pymc import traces
from conformance._pymc.handed_back.fit import judge_fit, judge_stored
from conformance._pymc.handed_back.predictive import Forecast, judge_forecast
from conformance._pymc.variables.model import ModelJudge
from conformance._pymc.variables.reading import Reader

pm, xarray = pytest.importorskip("pymc"), pytest.importorskip("xarray")

RNG, DRAWS = np.random.default_rng, 1200
X = np.linspace(-1, 1, 7)


@pytest.fixture(autouse=True)
def _nothing_is_compiled(request):
    with contextlib.nullcontext() if "check" in request.fixturenames else in_python():
        yield


def rows_of(opinions):
    return {one.name: one.row("model.py:1", "posterior") for one in opinions}


def trace_of(chains=2, diverging=0, **arrays):
    def dataset(values):
        return xarray.Dataset(
            {
                name: (
                    ["chain", "draw", *(f"{name}_{n}" for n in range(1, x.ndim))],
                    x.reshape(chains, -1, *x.shape[1:]),
                )
                for name, x in values.items()
            }
        )

    stats = {"diverging": np.arange(DRAWS) < diverging}
    return xarray.DataTree.from_dict({"posterior": dataset(arrays), "sample_stats": dataset(stats)})


@pytest.fixture
def regression():
    with pm.Model() as model:
        level, noise = pm.Normal("level"), pm.LogNormal("noise", 0, 0.3)
        mean = pm.Deterministic("mean", level + pm.Data("x", X))
        pm.Normal("y", mean, noise, observed=X)
        pm.Poisson("n", pt.exp(mean), observed=np.ones(7))
    level, noise = RNG(0).normal(size=DRAWS), RNG(1).lognormal(0, 0.3, DRAWS)
    return model, {"level": level, "noise": noise, "mean": level[:, None] + X}


def likelihood_of(draws):
    scale = draws["noise"][:, None]
    return -(((X - draws["mean"]) / scale) ** 2) / 2 - np.log(scale * np.sqrt(2 * np.pi))


@pytest.mark.parametrize("spoiled", [None, "mean", "noise_log__", "y"])
def test_one_wrong_value_at_one_draw_of_a_trace_is_found(regression, spoiled):
    model, draws = regression
    draws, terms = draws | {"noise_log__": np.log(draws["noise"])}, {"y": likelihood_of(draws)}
    if spoiled:
        (draws | terms)[spoiled][777] += 0.01
    row = rows_of(judge_stored(model, draws, {"likelihood": terms}, "numba"))["(stored)"]
    assert row.status == ("wrong_value" if spoiled else "pass") and row.samples == 3
    assert not spoiled or ("draw 777" in row.message and len(row.findings) == 1)


def test_a_deterministic_that_a_rewrite_keeps_accurate_is_no_fault():
    with pm.Model() as model:
        pm.Deterministic("soft", pt.log(1 + pt.exp(pm.Normal("a", 0, 1000))))
    a = RNG(0).normal(0, 1000, DRAWS)
    assert (
        rows_of(judge_stored(model, {"a": a, "soft": np.logaddexp(0, a)}, {}, "numba"))["(stored)"].status
        == "pass"
    )


def returned_for(draws, fault=None):
    mean, noise, errors = draws["mean"], draws["noise"][:, None], RNG(2).normal(size=(DRAWS, 7))
    counts = RNG(3).poisson(np.exp(mean))
    match fault:
        case "shuffled":
            mean = mean[::-1]
        case "repeated":
            errors = np.repeat(errors[::2], 2, axis=0)
        case "one wild":
            errors[900, 3] = 12
        case "together":
            errors = np.abs(errors) * np.sign(counts - np.exp(mean) + RNG(4).uniform(-0.33, 0.67, mean.shape))
    return {"y": mean + noise * errors, "n": counts}


def judged_forecast(model, returned, draws, **details):
    forecast = Forecast(model, returned, draws, **{"data_kept": {"x": True}, "taken": set(draws), **details})
    return rows_of(judge_forecast(forecast, Reader(), "numba"))["(returned)"]


@pytest.mark.parametrize("fault", [None, "shuffled", "repeated", "one wild", "together"])
def test_each_predictive_draw_is_held_to_its_own_posterior_draw(regression, fault):
    model, draws = regression
    row = judged_forecast(model, returned_for(draws, fault), draws)
    assert row.status == ("wrong_value" if fault else "pass") and not row.notes


@pytest.mark.parametrize(("redrawn", "is_a_fault"), [((), True), (("noise",), False)])
def test_a_fitted_variable_may_be_drawn_anew_only_if_the_user_asks(regression, redrawn, is_a_fault):
    model, draws = regression
    row = judged_forecast(model, returned_for(draws), draws, taken={"mean"}, redrawn=redrawn)
    assert [finding.sample for finding in row.findings] == ["noise"] * is_a_fault


def test_a_deterministic_is_not_taken_from_the_trace_once_its_data_have_changed(regression):
    model, draws = regression
    model.set_data("x", X + 1)
    assert judged_forecast(model, returned_for(draws), draws, data_kept={"x": False}).status == "wrong_value"


@pytest.mark.parametrize("is_shuffled", [False, True])
def test_predictive_vectors_are_held_to_their_own_draws_too(is_shuffled):
    with pm.Model() as model:
        weights = pm.Dirichlet("w", np.ones(3))
        pm.Multinomial("tally", 20, weights, observed=[5, 5, 10])
        pm.MvNormal("singular", 9 * weights, np.ones((3, 3)), observed=np.zeros(3))
    w = RNG(0).dirichlet(np.ones(3), DRAWS)
    used = w[::-1] if is_shuffled else w
    returned = {"tally": RNG(1).multinomial(20, used), "singular": 9 * used + RNG(2).normal(size=(DRAWS, 1))}
    row = judged_forecast(model, returned, {"w": w})
    assert row.samples == 2 and len(row.findings) == 2 * is_shuffled


@pytest.mark.parametrize("target", score_test.TARGETS)
def test_the_score_test_tells_chains_that_are_too_wide_and_no_right_ones(target):
    assert not any(score_test.is_convicted(target, seed, 0.4) for seed in range(5))
    assert score_test.is_convicted(target, 0, 0.4, width=1.3)


@pytest.mark.parametrize(
    ("change", "diverging", "status", "reason"),
    [
        (lambda x: x, 0, "pass", ""),
        (lambda x: 1.3 * x, 0, "wrong_value", ""),
        (lambda x: x + 0.4, 0, "wrong_value", ""),
        (lambda x: x + 9 * (np.arange(DRAWS) < DRAWS / 2), 0, "inconclusive", "not converged"),
        (lambda x: 1.3 * x, 3, "inconclusive", "diverged"),
    ],
)
def test_draws_are_judged_only_once_they_have_converged(change, diverging, status, reason):
    with pm.Model() as model:
        pm.Normal("a"), pm.LogNormal("b")
    trace = trace_of(diverging=diverging, a=change(RNG(0).normal(size=DRAWS)), b=RNG(1).lognormal(size=DRAWS))
    row = rows_of(judge_fit(model, trace, "numba"))["(sampler)"]
    assert row.status == status and reason in row.judged.not_judged
    assert row.judged.convergence.divergences == diverging and traces.chains_in(trace) == 2


def test_draws_far_out_on_a_steep_slope_are_not_excused_as_a_wall():
    with pm.Model() as model:
        pm.Gamma("rate", 12, 3)
    trace = trace_of(rate=RNG(0).lognormal(2, 2, DRAWS))
    assert rows_of(judge_fit(model, trace, "numba"))["(sampler)"].status == "wrong_value"


@pytest.mark.parametrize("beyond", [-np.inf, -3.0])
def test_right_draws_beside_a_wall_or_a_jump_are_not_convicted(beyond):
    with pm.Model() as model:
        a = pm.Normal("a", shape=2)
        pm.Potential("order", pt.switch(a[0] < a[1], 0, beyond))
    draws = RNG(0).normal(size=(4 * DRAWS, 2))
    kept = (draws[:, 0] < draws[:, 1]) | (RNG(1).uniform(size=len(draws)) < np.exp(beyond))
    row = rows_of(judge_fit(model, trace_of(a=draws[kept][:DRAWS]), "numba"))["(sampler)"]
    assert not row.findings and "wall or a jump" in row.judged.not_judged


def row_of_y(model):
    start = model.initial_point()
    return rows_of(ModelJudge(model, Reader()).judge({"start": start}).opinions)["y"]


@pytest.mark.parametrize(
    ("error", "status"), [(lambda _: 0.7, "pass"), (lambda mu: 0.7 + mu / 50, "wrong_value")]
)
def test_a_term_may_be_off_by_a_constant_and_by_nothing_else(monkeypatch, error, status):
    right = pm.Laplace.logp
    monkeypatch.setattr(pm.Laplace, "logp", lambda value, mu, b: right(value, mu, b) + error(mu))
    from pymc.logprob.abstract import _logprob

    kind = type(pm.Laplace.dist(0, 1).owner.op)
    before = _logprob.dispatch(kind)
    _logprob.register(kind)(lambda op, values, rng, size, *operands, **_: pm.Laplace.logp(*values, *operands))
    try:
        with pm.Model() as model:
            pm.Laplace("y", pm.Normal("mu"), 1, observed=X)
        assert row_of_y(model).status == status
    finally:
        _logprob.register(kind)(before)


@pytest.mark.parametrize(("axis", "status"), [(-1, "pass"), (None, "wrong_value")])
def test_a_batch_gives_what_a_loop_gives(axis, status):
    with pm.Model() as model:
        pm.CustomDist(
            "y",
            pm.Normal("mu", shape=(4, 2)) + np.arange(8).reshape(4, 2),
            logp=lambda x, mu: -((x - mu) ** 2).sum(axis) / 2 + pt.zeros_like(x[..., 0]),
            signature="(n)->(n)",
            observed=np.zeros((4, 2)),
        )
    assert row_of_y(model).status == status


def test_a_vector_of_a_count_and_a_real_number_is_not_held_to_its_draws():
    def random(rate, rng, size):
        return np.stack([rng.poisson(rate, size), rng.normal(size=size)], axis=-1)

    with pm.Model() as model:
        pm.CustomDist(
            "y",
            pm.Gamma("rate", 4, 1),
            logp=lambda x, rate: x[..., 0] * pt.log(rate) - rate - x[..., 1] ** 2 / 2,
            random=random,
            signature="()->(2)",
            observed=np.array([[3.0, 0.4]]),
        )
    assert (row := row_of_y(model)).status == "pass" and "both counts and real numbers" in row.notes[0]


OPENING = """
import numpy as np, pymc as pm
own = dict(chains=1, random_seed=1, progressbar=False, nuts_sampler="pymc")
"""


@pytest.fixture
def check(cli):
    return lambda text: cli("check", write("model.py", OPENING + textwrap.dedent(text)), "--own-backend")


def wrong():
    return {name.split(":", 2)[2] for (name, _), row in rows_in().items() if row["findings"]}


@pytest.mark.slow
@pytest.mark.parametrize("width", [1, 1.3])
def test_a_momentum_that_is_30_percent_too_wide_is_told(check, width):
    status, told, _ = check(f"""
        from pymc.step_methods.hmc.quadpotential import QuadPotentialDiagAdapt as Mass
        right, Mass.random = Mass.random, lambda self: {width} * right(self)
        with pm.Model():
            pm.Normal("mu"), pm.Gamma("rate", 4, 1)
            pm.sample(1500, tune=200, **own)
    """)
    assert (status, wrong()) == ((0, set()) if width == 1 else (1, {"(sampler)"}))
    assert ("the posterior can be trusted" in told) == (width == 1) and "0 divergences, R-hat" in told


@pytest.mark.slow
def test_a_stored_log_density_that_is_wrong_at_one_ordinary_draw_is_found(check):
    status, _, _ = check("""
        from pymc.step_methods.hmc.nuts import _Tree
        right, count = _Tree.stats, iter(range(10**6))
        def stats(tree):
            found = right(tree)
            return found | {"model_logp": found["model_logp"] + (next(count) == 133)}
        _Tree.stats = stats
        with pm.Model():
            pm.Normal("mu")
            pm.sample(100, tune=100, **own)
    """)
    assert (status, wrong()) == (1, {"(trace)"})


@pytest.mark.slow
def test_the_gradient_through_a_nearly_singular_factor_is_verified(check):
    status, told, _ = check("""
        x = np.linspace(-10, 10, 11)
        with pm.Model():
            apart = (x[:, None] - x) / pm.Gamma("length", 90, 10)
            cov = 9 * pm.math.exp(-(apart**2) / 2) + 1e-10 * np.eye(11)
            f = pm.math.cholesky(cov) @ pm.Normal("z", shape=11)
            pm.Poisson("k", pm.math.exp(f), observed=[40, 37, 29, 12, 4, 3, 9, 19, 77, 82, 33])
            pm.sample(30, tune=100, **own)
    """)
    assert status == 0, told


@pytest.mark.slow
def test_a_trace_of_some_variables_and_a_forecast_that_ignores_it(check):
    status, told, _ = check("""
        from pymc.sampling import forward
        right = forward.compile_forward_sampling_function
        forward.compile_forward_sampling_function = lambda **k: right(**k | {"vars_in_trace": []})
        with pm.Model():
            pm.Normal("y", pm.Normal("mu"), pm.HalfNormal("sigma"), observed=[0.1, 0.4])
            pm.sample_posterior_predictive(pm.sample(30, tune=40, var_names=["mu"], **own))
    """)
    assert (status, wrong()) == (1, {"(returned)"})
    assert "computed correctly" in told and "lacks sigma" in told and "can be trusted" not in told


@pytest.mark.slow
def test_gaussian_processes_have_their_kernels_covariance(check):
    program = """
        X, kernel = np.linspace(0, 10, 12)[:, None], 4 * pm.gp.cov.Matern52(1, 2.0)
        with pm.Model():
            processes = dict(
                basis=pm.gp.HSGP(m=[25], c=2.0, cov_func=kernel),
                cycle=pm.gp.HSGPPeriodic(m=8, scale=2.0, cov_func=pm.gp.cov.Periodic(1, 5.0, 0.6)),
                latent=pm.gp.Latent(cov_func=kernel),
            )
            for name, gp in processes.items():
                gp.prior(name, X=X), gp.conditional(f"new_{name}", X[:3] + 0.4)
            pm.sample_prior_predictive(20, random_seed=1, compile_kwargs={"mode": "FAST_COMPILE"})
    """
    planted = """
        from pymc.gp import cov, gp
        density = "power_spectral_density"
        for kind, name in (cov.Matern52, density), (cov.Periodic, density + "_approx"):
            setattr(kind, name, lambda *given, right=getattr(kind, name): 0.8 * right(*given))
        right, gp.cholesky = gp.cholesky, lambda matrix: 0.9 * right(matrix)
    """
    helpers = {f"{new}{name}:helper" for name in ("basis", "cycle", "latent") for new in ("", "new_")}
    assert check(program)[0] == 0
    assert sum(row["status"] == "pass" and "helper" in name for (name, _), row in rows_in().items()) == 6
    assert (check(planted + program)[0], wrong()) == (1, helpers)


@pytest.mark.slow
def test_a_rare_failure_names_its_variable_its_parameters_and_how_rare_it_is(check):
    status, told, _ = check("""
        with pm.Model():
            pm.StudentT("gains", nu=pm.Exponential("tails", 2), observed=np.zeros(50))
            pm.sample_prior_predictive(500, random_seed=1)
    """)
    assert "gains ~ StudentT" in told and "such as one with the parameters 0.0" in told and " draws, " in told
    assert status and "numba-t-of-tiny-degrees-of-freedom" in told
