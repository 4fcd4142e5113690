"""The textbook laws, against SciPy's own and in many digits. No test here needs PyMC."""

import math

import mpmath
import numpy as np
import pytest
from scipy import stats

from conformance._pymc.laws.composed import Censored, Truncated
from conformance._pymc.laws.law import NoFormula
from conformance._pymc.laws.named import law_named
from conformance._pymc.laws.numbers import rounded, widened
from conformance._pymc.variables import following, integrating

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
COV = np.array([[2.0, 0.5, 0.1], [0.5, 1.0, -0.3], [0.1, -0.3, 1.5]])
SCALARS = [
    ("Normal", {"mu": 0.5, "tau": 4.0}, stats.norm(0.5, 0.5)),
    ("StudentT", {"nu": 3.0, "mu": 1.0, "lam": 0.25}, stats.t(3, 1, 2)),
    ("SkewStudentT", {"a": 2.0, "b": 3.5, "sigma": 2.0}, stats.jf_skew_t(2, 3.5, 0, 2)),
    ("Cauchy", {"alpha": 1.0, "beta": 2.0}, stats.cauchy(1, 2)),
    ("Laplace", {"mu": 1.0, "b": 2.0}, stats.laplace(1, 2)),
    ("AsymmetricLaplace", {"q": 0.8, "mu": 1.0, "b": 4.0}, stats.laplace_asymmetric(2, 1, 0.25)),
    ("Logistic", {"s": 2.0}, stats.logistic(0, 2)),
    ("Gumbel", {"mu": 1.0, "beta": 2.0}, stats.gumbel_r(1, 2)),
    ("Moyal", {"mu": 1.0, "sigma": 2.0}, stats.moyal(1, 2)),
    ("SkewNormal", {"alpha": 3.0, "sigma": 2.0}, stats.skewnorm(3, 0, 2)),
    ("ExGaussian", {"mu": 1.0, "sigma": 2.0, "nu": 3.0}, stats.exponnorm(1.5, 1, 2)),
    ("LogNormal", {"mu": 1.0, "sigma": 0.5}, stats.lognorm(0.5, scale=math.e)),
    ("Gamma", {"mu": 3.0, "sigma": 2.0}, stats.gamma(2.25, scale=4 / 3)),
    ("ChiSquared", {"nu": 3.0}, stats.chi2(3)),
    ("Exponential", {"scale": 3.0}, stats.expon(scale=3)),
    ("Weibull", {"alpha": 1.5, "beta": 2.0}, stats.weibull_min(1.5, scale=2)),
    ("HalfNormal", {"sigma": 2.0}, stats.halfnorm(0, 2)),
    ("HalfCauchy", {"beta": 2.0}, stats.halfcauchy(0, 2)),
    ("HalfStudentT", {"nu": 1.0, "sigma": 2.0}, stats.halfcauchy(0, 2)),
    ("InverseGamma", {"mu": 2.0, "sigma": 1.0}, stats.invgamma(6, scale=10)),
    ("Wald", {"mu": 2.0, "phi": 1.5, "alpha": 1.0}, stats.invgauss(2 / 3, 1, 3)),
    ("Rice", {"b": 1.5, "sigma": 2.0}, stats.rice(1.5, scale=2)),
    ("Pareto", {"alpha": 3.0, "m": 2.0}, stats.pareto(3, scale=2)),
    ("Uniform", {"lower": -1.0, "upper": 2.0}, stats.uniform(-1, 3)),
    ("Triangular", {"lower": -1.0, "c": 0.0, "upper": 3.0}, stats.triang(0.25, -1, 4)),
    ("Beta", {"mu": 0.4, "sigma": 0.2}, stats.beta(2, 3)),
    ("Kumaraswamy", {"a": 1.0, "b": 3.0}, stats.beta(1, 3)),
    ("LogitNormal", {"mu": 1.0, "sigma": 2.0}, stats.johnsonsb(-0.5, 0.5)),
    ("VonMises", {"kappa": 2.0}, stats.vonmises_line(2)),
    ("TruncatedNormal", {"mu": 1.0, "lower": 30.0, "upper": 31.0}, stats.truncnorm(29, 30, 1)),
    ("Poisson", {"mu": 3.0}, stats.poisson(3)),
    ("Binomial", {"n": 9.0, "logit_p": 0.0}, stats.binom(9, 0.5)),
    ("NegativeBinomial", {"n": 2.5, "p": 0.3}, stats.nbinom(2.5, 0.3)),
    ("Bernoulli", {"p": 0.3}, stats.bernoulli(0.3)),
    ("BetaBinomial", {"n": 9.0, "alpha": 2.0, "beta": 3.0}, stats.betabinom(9, 2, 3)),
    ("Geometric", {"p": 0.3}, stats.geom(0.3)),
    ("DiscreteWeibull", {"q": 0.7, "beta": 1.0}, stats.geom(0.3, -1)),
    ("HyperGeometric", {"N": 30.0, "k": 12.0, "n": 9.0}, stats.hypergeom(30, 12, 9)),
    ("DiscreteUniform", {"lower": -2.0, "upper": 8.0}, stats.randint(-2, 9)),
]


@pytest.mark.parametrize(("name", "arguments", "right"), SCALARS, ids=[one[0] for one in SCALARS])
def test_a_law_is_scipys_in_floats_and_in_many_digits(name, arguments, right):
    law, x = law_named(name, **arguments), np.append(right.ppf([1e-4, 0.2, 0.6, 0.999]), -40.0)
    for method in ("logpdf", "logcdf", "logsf"):
        expected = getattr(right, "logpmf" if law.is_discrete and method == "logpdf" else method)(x)
        kept = ~(np.isinf(expected) & (right.support()[0] < x))  # where SciPy does not underflow
        try:
            in_floats = getattr(law, method)(x)
        except NoFormula:
            assert name in ("SkewNormal", "Rice", "VonMises")
            continue
        with mpmath.workdps(60):
            in_digits = rounded(getattr(law.in_many_digits(), method)(widened(x)))
        for got in (in_floats, in_digits):
            np.testing.assert_allclose(got[kept], expected[kept], rtol=1e-8, atol=1e-11)


@pytest.mark.parametrize(
    ("name", "arguments", "right"),
    [
        (
            "MvNormal",
            {"mu": np.ones(3), "tau": np.linalg.inv(COV)},
            stats.multivariate_normal(np.ones(3), COV),
        ),
        ("MvStudentT", {"nu": 4.0, "chol": np.linalg.cholesky(COV)}, stats.multivariate_t(None, COV, 4)),
        ("Wishart", {"nu": 5.0, "V": COV}, stats.wishart(5, COV)),
        (
            "MatrixNormal",
            {"mu": 0 * COV[:2], "rowcov": COV[:2, :2], "colcov": COV},
            stats.matrix_normal(None, COV[:2, :2], COV),
        ),
    ],
)
def test_a_law_of_vectors_is_scipys(name, arguments, right):
    law, x = law_named(name, **arguments), right.rvs(random_state=1)
    assert law.logpdf(x) == pytest.approx(right.logpdf(x))
    assert rounded(law.in_many_digits().logpdf(widened(x))) == pytest.approx(right.logpdf(x))


def test_many_digits_reach_a_tail_that_floats_do_not():
    law = Censored(law_named("Gamma", alpha=2.0, beta=1.0), upper=900.0)
    assert law.logpdf(np.array(900.0)) == -math.inf
    assert rounded(law.in_many_digits().logpdf(widened(900.0))) == pytest.approx(math.log(901) - 900)


@pytest.mark.parametrize(
    "law",
    [
        Truncated(law_named("Poisson", mu=3.0), 2.0, 6.0),
        Censored(law_named("Poisson", mu=3.0), 2.0, 6.0),
        law_named("HurdleNegativeBinomial", psi=0.6, mu=3.0, alpha=2.0),
        law_named("ZeroInflatedBinomial", psi=0.6, n=9.0, p=0.3),
        law_named("OrderedProbit", eta=0.3, cutpoints=np.array([-1.0, 2.0])),
    ],
    ids=lambda law: law.name,
)
def test_the_chances_of_a_composed_law_add_up_to_its_cdf_and_to_one(law):
    sums = np.cumsum(np.exp(law.logpdf(counts := np.arange(-1.0, 200))))
    np.testing.assert_allclose(np.exp(law.logcdf(counts)), sums, atol=1e-12)
    assert sums[-1] == pytest.approx(1)


@pytest.mark.parametrize(
    ("law", "marks"),
    [
        (law_named("Normal", mu=1e4, sigma=1e-3), [1e4]),
        (law_named("Gamma", alpha=0.1, beta=2.0), []),
        (law_named("Cauchy", alpha=0.0, beta=1e3), []),
        (Censored(law_named("Normal"), -0.5, 2.0), [-0.5, 2.0]),
        (Truncated(law_named("Normal"), -0.37, 2.11), []),
    ],
    ids=["a narrow peak", "a pole", "heavy tails", "atoms", "ends that are not told"],
)
def test_a_density_integrates_to_one(law, marks):
    cells = integrating.of_the_line(law.logpdf, marks[0] + 1e-3 if marks else 1.0, marks)
    assert abs(cells.log_total) < 1e-5 and cells.relative_error < 1e-4


@pytest.mark.parametrize(
    ("draws", "told"),
    [
        (lambda z: z, None),
        (lambda z: z * 1.04, "lie below"),
        (lambda z: z + 0.2 * (np.arange(40) == 7) - 0.2 * (np.arange(40) == 8) * 1.5, "one element"),
        (lambda z: np.repeat(z[:, :20], 2, axis=1), "depend"),
        (lambda z: np.where(z > 3.5, 50, z), "no mass"),
    ],
)
def test_draws_are_held_to_a_cdf(draws, told):
    chances = stats.norm.cdf(draws(np.random.default_rng(1).normal(size=(1000, 40))))
    problem = following.off_the_cdf(chances, chances)
    assert told in problem if told else problem is None


@pytest.mark.parametrize(("a", "is_off"), [([2.0, 3, 4], False), ([2.4, 3, 4], True)])
def test_draws_on_a_simplex_are_held_to_a_density(a, is_off):
    law = law_named("Dirichlet", a=np.array([2.0, 3, 4]))
    assert (
        bool(
            following.off_the_density(np.random.default_rng(1).dirichlet(a, 4000), lambda x, _: law.logpdf(x))
        )
        == is_off
    )


def test_vectors_outside_the_support_are_not_taken_for_rounding():
    law, draws = law_named("Dirichlet", a=np.ones(3)), np.random.default_rng(1).dirichlet(np.ones(3), 4000)
    draws[::10] += [-1, 1, 0]
    assert "have no density" in following.off_the_density(draws, lambda x, _: law.logpdf(x))
