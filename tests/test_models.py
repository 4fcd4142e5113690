"""A model's variables against their laws, with the real PyMC. These run Python code alone."""

import numpy as np
import pytensor.tensor as pt
import pytest

from benchmarks import small_models
from conformance._data.locations import LEDGER
from conformance._data.opinion import Judge
from conformance._judging.in_place import in_python
from conformance._ledger.format import read_all
from conformance._pymc import posterior
from conformance._pymc.variables import known_faults
from conformance._pymc.variables.formulas import Formula, judge_formulas
from conformance._pymc.variables.forward import DrawsJudge
from conformance._pymc.variables.model import ModelJudge
from conformance._pymc.variables.reading import Reader
from conformance._sources.catalog.selection import Selection, select

pm = pytest.importorskip("pymc")
pytestmark = pytest.mark.filterwarnings("ignore")
log, DATA = pm.math.log, np.array([0.4, 1.3, 2.2, 0.1])
NOT_COVERED = {
    "bases": "Continuous Discrete Distribution SymbolicRandomVariable",
    "other names": "Lognormal WishartBartlett",
    "the user's own formula": "CustomDist DensityDist Simulator",
    "needs another package, and is held to itself": "PolyaGamma",
}


@pytest.fixture(autouse=True)
def without_a_compiler():
    with in_python():
        yield


def densities(model, *points):
    """By case, less the line. A point is on the unconstrained scale."""
    given = points or [posterior.nudged(model.initial_point(0), 0.3, seed) for seed in range(2)]
    found = ModelJudge(model, Reader()).judge({f"point_{n}": point for n, point in enumerate(given)})
    return {row.case[1:]: row for one in found.opinions for row in [one.row("", None)]}


def draws(*variables):
    found = DrawsJudge([], variables, Reader()).judge("call", [])
    return {one.name: one.row("", None) for one in found}


def model_of(likelihood):
    with pm.Model() as model:
        likelihood(pm.LogNormal("s", 0.3, 0.2))
    return model


def imitations(row):
    return {name for finding in row.findings for name in finding.imitated_by}


def test_every_distribution_of_pymc_is_covered_or_named():
    exported = set(pm.distributions.__all__) - set(" ".join(NOT_COVERED.values()).split())
    graphs = select(Selection(full=True, keyword="pymc/", distributions=True))
    assert exported - {graph.case.topic.distribution.partition("(")[0] for graph in graphs} == set()
    assert exported - {name.partition("(")[0] for name in small_models.MODELS} == set()


@pytest.mark.parametrize("name", small_models.MODELS)
def test_a_sound_model_is_held_to_its_law(name):
    model = small_models.built(name)
    rows = list(densities(model).values())
    # These cannot be drawn, are drawn wrongly, or need no generator.
    if name not in ("Flat", "HalfFlat", "ICAR", "CAR", "DiracDelta"):
        rows += [draws(variable := model.basic_RVs[-1])[variable.name]]
    assert [(row.case, row.message) for row in rows if row.status != "pass" or row.undecided] == []
    assert all(Judge.LAW in row.judges for row in rows if row.judged.aspect == "density")


def test_each_of_pymcs_faults_is_named_in_the_ledger():
    named = {symptom.imitation for entry in read_all([LEDGER]).known for symptom in entry.symptom}
    assert named >= known_faults.NAMES


RING = np.roll(np.eye(4, dtype=int), 1, 0) + np.roll(np.eye(4, dtype=int), -1, 0)


@pytest.mark.parametrize(
    ("likelihood", "imitation", "right"),
    [
        (
            lambda s: pm.Censored("y", pm.Gamma.dist(2, s), None, 45.0, observed=45.0),
            "logccdf_is_taken_from_logcdf",
            -41.1714,
        ),
        (
            lambda s: pm.Censored("y", pm.Poisson.dist(900 * s), 0, None, observed=0),
            "logcdf_underflows",
            -900,
        ),
        (lambda s: pm.ExGaussian("y", 0, s, nu=0.04, observed=2.0), "exgaussian_drops_a_small_nu", -2.83723),
        (lambda s: pm.Rice("y", s, 1, observed=60.0), "rice_density_underflows", -1739.37),
        (
            lambda s: pm.DiscreteWeibull("y", 0.5, s, observed=2000),
            "discrete_weibull_density_underflows",
            -1386.99,
        ),
        (
            lambda s: pm.OrderedLogistic("y", -45 * s, [-1.0, 1], observed=2),
            "ordinal_chances_are_subtracted",
            -46,
        ),
        (lambda s: pm.Normal("y", pt.arccosh(pt.cosh(-s)), observed=1.0), "arccosh_cancels_cosh", -0.918939),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_known_fault_is_found_and_recognised(likelihood, imitation, right):
    row = densities(model_of(likelihood), {"s_log__": np.array(0.0)})["y"]
    assert imitations(row) == {imitation}
    assert float(row.findings[0].expected) == pytest.approx(right, rel=1e-4)
    assert row.judged.point == "s = 1" and row.judged.curve.along == "s"


def test_a_constant_may_be_left_out_but_no_function_of_a_parameter():
    assert densities(model_of(lambda s: pm.ICAR("y", RING, sigma=2)))["y"].status == "pass"
    row = densities(model_of(lambda s: pm.ICAR("y", RING, sigma=s)))["y"]
    assert imitations(row) == {"icar_is_not_normalised_in_sigma"}


def test_a_planted_fault_is_not_taken_for_a_known_one(monkeypatch):
    monkeypatch.setattr("pymc.distributions.continuous.logpow", lambda x, power: (power + 1) * log(x))
    row = densities(model_of(lambda s: pm.Censored("y", pm.Gamma.dist(s, 1), None, 2.2, observed=DATA)))["y"]
    assert row.status == "wrong_value" and not imitations(row)


def test_one_wrong_term_among_100000_is_found():
    data = np.append(np.random.default_rng(0).gamma(2, size=100_000), 60.0)
    model = model_of(lambda s: pm.Censored("y", pm.Gamma.dist(2, s), None, 60.0, observed=data))
    assert "for y[100000] at 60" in densities(model, {"s_log__": np.array(0.0)})["y"].message


def test_a_point_far_below_the_draws_does_not_count_unless_a_formula_is_wrong_there():
    def status(likelihood, kind):
        points = {"s_log__": np.array(-3.0)}, kind({"s_log__": np.array(3.0)})
        return densities(
            model_of(lambda s: [likelihood(s), pm.Normal("z", s, 0.01, observed=0.05)]), *points
        )["y"].status

    def censored(s):
        pm.Censored("y", pm.Gamma.dist(2, s), None, 45.0, observed=45.0)

    assert [status(censored, kind) for kind in (dict, posterior.NotDrawn, posterior.Start)] == [
        "wrong_value",
        "pass",
        "pass",
    ]
    assert (
        status(lambda s: pm.Normal("y", pt.arccosh(pt.cosh(1 - s)), observed=1), posterior.Start)
        == "wrong_value"
    )


class Log(type(pm.distributions.transforms.log)):
    def __init__(self, **wrong):
        vars(self).update(wrong)


@pytest.mark.parametrize(
    ("transform", "told"),
    [
        (Log(log_jac_det=lambda value, *_: 1.01 * value), "log-Jacobian"),
        (Log(forward=lambda value, *_: pt.log1p(value)), "does not undo itself"),
    ],
)
def test_a_wrong_transform_is_found(transform, told):
    assert (
        told in densities(model_of(lambda s: pm.HalfNormal("y", s, default_transform=transform)))["y"].message
    )


def test_a_default_transform_must_reach_the_whole_support(monkeypatch):
    bounded = pm.distributions.transforms.Interval(0, 0.7)
    monkeypatch.setattr("pymc.distributions.transforms._default_transform", lambda *_: bounded)
    with pm.Model() as model:
        pm.Uniform("y", 0, 1)
    assert "reaches no further than 0.7" in densities(model)["y"].message


def exponential(value, rate):
    return log(rate) - rate * value


@pytest.mark.parametrize(
    ("details", "case", "status", "told"),
    [
        ({"logp": exponential}, "y", "pass", ""),
        ({"logp": lambda v, r: exponential(v, r) + 2}, "y", "pass", "a constant is left out"),
        ({"logp": lambda v, r: exponential(v, r).sum()}, "y", "pass", ""),
        ({"logp": lambda v, r: 2 * log(r) - r * v}, "y", "wrong_value", "depends on a parameter"),
        ({"logp": lambda v, r: (DATA > 1) * log(r) - r * v}, "y", "pass", "censored observations"),
        ({"random": lambda r, rng=None, size=None: rng.exponential(1 / r, size)}, "y", "pass", ""),
        (
            {"random": lambda r, rng=None, size=None: rng.exponential(r, size)},
            "y",
            "wrong_value",
            "do not follow",
        ),
        ({"logcdf": lambda v, r: pt.log1mexp(-r * v)}, "y:logcdf", "pass", ""),
        ({"logcdf": lambda v, r: pt.log1mexp(-v / r)}, "y:logcdf", "wrong_value", "its logcdf at"),
    ],
)
def test_a_users_density_is_held_to_itself(details, case, status, told):
    row = densities(
        model_of(lambda s: pm.CustomDist("y", s, **{"logp": exponential} | details, observed=DATA))
    )[case]
    assert row.status == status and told in f"{row.message}{row.notes}"
    assert {Judge.INTEGRAL, Judge.OWN_DENSITY} & {*row.judges, *(f.judge for f in row.findings)}


def test_a_users_transform_must_stay_in_the_support():
    def beta(s):
        options = {"transform": pm.distributions.transforms.log, "initval": 0.3}
        pm.CustomDist("y", s, logp=lambda v, a: pm.logp(pm.Beta.dist(a, 1), v), **options)

    assert "leaves the support" in densities(model_of(beta))["y"].message


def test_a_derived_density_is_drawn_at_the_point_and_not_from_the_prior():
    def shifted(mu, size):
        return 1 + pt.exp(pm.Normal.dist(5 * mu, 0.1, size=size))

    row = densities(model_of(lambda s: pm.CustomDist("y", s, dist=shifted, observed=800 + DATA)))["y"]
    assert row.status == "pass" and Judge.OWN_DRAWS in row.judges


def test_a_potential_is_named_and_needs_no_judge():
    row = densities(model_of(lambda s: pm.Potential("y", -(s**2))))["y"]
    assert (row.status, row.roles, row.notes) == ("inconclusive", [], ["It is your own formula."])


@pytest.mark.parametrize(
    ("variable", "imitation"),
    [
        (
            lambda: pm.Truncated.dist(pm.Exponential.dist(1), lower=40, shape=5),
            "truncated_draws_round_to_one",
        ),
        (lambda: pm.CAR.dist(np.zeros(4), RING, 0.5, 2.0), "car_draws_solve_twice"),
    ],
)
def test_wrong_draws_are_found_and_recognised(variable, imitation):
    assert imitations(draws(variable())["draws"]) == {imitation}


def test_draws_that_round_or_overflow_are_no_fault():
    for variable in (pm.Gamma.dist(1e-3, 1e-3), pm.Beta.dist(1e-2, 1e-2), pm.LogNormal.dist(0, 900)):
        assert draws(variable)["draws"].status == "pass"
    assert not draws(pm.StickBreakingWeights.dist(0.3, 30))["draws"].diverges


@pytest.mark.parametrize(
    ("name", "values", "status"),
    [
        ("logp", [0.5, 900.0], "pass"),
        ("logcdf", [0.5, 900.0], "pass"),
        ("logccdf", [0.5, 900.0], "wrong_value"),
        ("icdf", [1e-9, 0.9], "pass"),
        ("icdf", [1e-30, 0.9], "wrong_value"),
    ],
)
def test_what_pymcs_functions_give_is_held_to_the_law(name, values, status):
    variable = pm.HalfNormal.dist(2.0)
    formula = Formula.of(name, variable, np.array(values), getattr(pm, name)(variable, np.array(values)))
    (found,) = judge_formulas([formula], Reader(), [], {"call": []})
    assert found.row("", None).status == status


def test_the_authors_own_arguments_judge_a_parametrisation():
    reader = Reader()
    with pm.Model() as model:
        # As if PyMC had taken a standard deviation for a variance.
        reader.note(pm.Gamma("y", mu=2, sigma=3**0.5, observed=1.0), "Gamma", {"mu": 2, "sigma": 3})
    (found,) = ModelJudge(model, reader).judge({"point": {}}).opinions
    assert found.row("", None).status == "wrong_value"


def test_a_variable_with_dims_is_held_to_its_law():
    from benchmarks import exported

    rows = exported.rows_of(exported.model_of(exported.exported("pymc.dims")["Gamma"]))
    assert [(row.status, row.judges[0]) for row in rows] == [("pass", Judge.LAW)] * 2


@pytest.mark.parametrize("dose", [950.0, 5000.0])
def test_a_chance_below_the_range_of_many_digits_raises_no_false_alarm(dose):
    with pm.Model() as model:
        pm.Binomial("y", 3, logit_p=pm.Normal("slope", 1.1, 1e-3) * dose, observed=1)
    row = densities(model)["y"]
    assert row.status == "pass" and not row.undecided, row.message
