"""A small sound model of each distribution, form and transform that PyMC has.

`x` is a free variable and `y` an observed one. Their parameters depend on `a`, `s` and `p`, which are real,
positive and between 0 and 1.
"""

from typing import Any

HEAD = """\
import numpy as np, pymc as pm, pytensor.tensor as pt
from pymc.distributions import transforms
rng = np.random.default_rng(0)
real, positive, unit = rng.normal(size=6), rng.gamma(2, size=6), rng.beta(2, 3, 6)
counts, classes, series = np.array([0, 2, 1, 0, 5, 3]), np.array([0, 2, 1, 1, 2, 0]), rng.normal(size=(2, 6))
cov, ring = np.eye(3) + 0.4, np.roll(np.eye(6, dtype=int), 1, 0) + np.roll(np.eye(6, dtype=int), -1, 0)
with pm.Model() as model:
    a, s, p = pm.Normal("a", 0.3, 0.5), pm.LogNormal("s", 0.4, 0.2), pm.Beta("p", 8, 10)
"""
# By distribution: its arguments, and the data of `y`. Without data there is only `x`; with counts only `y`.
_CALLS = {
    "Normal": ("a, s", "real"),
    "Normal(tau)": ("a, tau=s", "real"),
    "StudentT": ("3 + s, a, sigma=s", "real"),
    "SkewStudentT": ("2 + s, 3, mu=a, sigma=s", "real"),
    "Cauchy": ("a, s", "real"),
    "Laplace": ("a, s", "real"),
    "AsymmetricLaplace": ("kappa=s, mu=a, b=1 + p", "real"),
    "AsymmetricLaplace(q)": ("q=p, mu=a, b=s", "real"),
    "Logistic": ("a, s", "real"),
    "Gumbel": ("a, s", "real"),
    "Moyal": ("a, s", "real"),
    "SkewNormal": ("alpha=1 + p, mu=a, sigma=s", "real"),
    "ExGaussian": ("a, s, nu=1 + p", "real"),
    "VonMises": ("a, s", "real"),
    "Flat": ("", ""),
    "HalfFlat": ("", ""),
    "LogNormal": ("a, s", "positive"),
    "Gamma": ("1 + s, 1 + p", "positive"),
    "Gamma(mu)": ("mu=1 + s, sigma=1 + p", "positive"),
    "ChiSquared": ("2 + s", "positive"),
    "Exponential": ("s", "positive"),
    "Weibull": ("s, 1 + p", "positive"),
    "HalfNormal": ("s", "positive"),
    "HalfCauchy": ("s", "positive"),
    "HalfStudentT": ("3 + p, s", "positive"),
    "InverseGamma": ("2 + s, 1 + p", "positive"),
    "InverseGamma(mu)": ("mu=s, sigma=1 + p", "positive"),
    "Wald": ("mu=s, lam=2 + p", "positive"),
    "Rice": ("nu=s, sigma=1 + p", "positive"),
    "Pareto": ("1 + s, p", "1 + positive"),
    "Uniform": ("-3 - s, 3 + p", "real"),
    "Triangular": ("lower=-3 - s, c=p, upper=4", "real"),
    "Beta": ("1 + s, 2 + p", "unit"),
    "Beta(mu)": ("mu=p, nu=3 + s", "unit"),
    "Kumaraswamy": ("1 + s, 2 + p", "unit"),
    "LogitNormal": ("a, s", "unit"),
    "Interpolated": ("np.linspace(-3, 3, 4), np.array([0.1, 1, 0.6, 0.2])", "real"),
    "TruncatedNormal": ("a, s, lower=-2, upper=3", "real"),
    "Truncated": ("pm.Gamma.dist(1 + s, 1 + p), 0.05, 9", "positive"),
    "Truncated(lower)": ("pm.Exponential.dist(s), lower=0.05", "positive"),
    "Truncated(counts)": ("pm.Poisson.dist(1 + s), 1, 7", "1 + counts"),
    "Censored": ("pm.Normal.dist(a, s), -0.3, 0.5", "real.clip(-0.3, 0.5)"),
    "Censored(Weibull)": ("pm.Weibull.dist(s, 1 + p), None, 2.0", "positive.clip(0, 2)"),
    "Censored(counts)": ("pm.Poisson.dist(1 + s), 1, 3", "counts.clip(1, 3)"),
    "Mixture": ("[p, 1 - p], [pm.Normal.dist(a, s), pm.Laplace.dist(1, s)]", "real"),
    "Mixture(vectors)": ("[p, 1 - p], pm.MvNormal.dist(a * np.eye(3)[:2], s * cov)", "real.reshape(2, 3)"),
    "NormalMixture": ("[p, 1 - p], [a, a + 2], s", "real"),
    "HurdleGamma": ("p, 1 + s, s", "positive * (counts > 0)"),
    "HurdleLogNormal": ("p, a, s", "positive * (counts > 0)"),
    "HurdlePoisson": ("p, s", "counts"),
    "HurdleNegativeBinomial": ("p, s, 2 + p", "counts"),
    "ZeroInflatedPoisson": ("p, s", "counts"),
    "ZeroInflatedBinomial": ("p, 9, p", "counts"),
    "ZeroInflatedNegativeBinomial": ("p, s, 2 + p", "counts"),
    "Poisson": ("s", "counts"),
    "Binomial": ("9, p", "counts"),
    "Bernoulli": ("logit_p=a", "counts > 1"),
    "BetaBinomial": ("s, 2 + p, 9", "counts"),
    "NegativeBinomial": ("s, 2 + p", "counts"),
    "Geometric": ("p", "1 + counts"),
    "DiscreteWeibull": ("p, s", "counts"),
    "HyperGeometric": ("30, 12, 9", "counts"),
    "DiscreteUniform": ("-1, 6", "counts"),
    "DiracDelta": ("2", "2 + 0 * counts"),
    "Categorical": ("logit_p=pt.stack([a, s, p])", "classes"),
    "OrderedLogistic": ("a * real, pt.stack([-p, s]), compute_p=False", "classes"),
    "OrderedProbit": ("a * real, pt.stack([-p, s]), sigma=s, compute_p=False", "classes"),
    "Multinomial": ("3, [p / 2, p / 2, 1 - p]", "classes.reshape(2, 3)"),
    "OrderedMultinomial": ("a, pt.stack([-p, s]), n=3, compute_p=False", "classes.reshape(2, 3)"),
    "DirichletMultinomial": ("3, [s, 1, 1 + p]", "classes.reshape(2, 3)"),
    "Dirichlet": ("[s, 2, 1 + p]", "rng.dirichlet([2, 2, 2], 2)"),
    "StickBreakingWeights": ("1 + s, 2", "rng.dirichlet([2, 2, 2], 2)"),
    "MvNormal": ("a * np.arange(3), s * cov", "real.reshape(2, 3)"),
    "MvNormal(tau)": ("a * np.arange(3), tau=s * cov", "real[:3]"),
    "MvNormal(chol)": ("a * np.arange(3), chol=s * np.linalg.cholesky(cov)", "real.reshape(2, 3)"),
    "MvStudentT": ("3 + p, mu=a * np.arange(3), scale=s * cov", "real.reshape(2, 3)"),
    "MatrixNormal": ("a, rowcov=s * cov[:2, :2], colcov=cov", "real.reshape(2, 3)"),
    "KroneckerNormal": ("a * real, [s * cov[:2, :2], cov], sigma=p", "real"),
    "Wishart": ("5, 1.5 * cov", "cov"),
    "LKJCorr": ("3, 1 + s", ""),
    "LKJCholeskyCov": ("1 + s, 3, pm.Exponential.dist(1 + p), compute_corr=False", ""),
    "ZeroSumNormal": ("s, shape=(2, 3)", ""),
    "ZeroSumNormal(axes)": ("s, n_zerosum_axes=2, shape=(2, 3)", ""),
    "CAR": ("a * real, ring, p, s", "real"),
    "ICAR": ("ring, sigma=1.3", ""),
    "GaussianRandomWalk": ("a, s, init_dist=pm.Normal.dist(), steps=5", "series"),
    "RandomWalk": ("init_dist=pm.Normal.dist(), innovation_dist=pm.Laplace.dist(a, s), steps=5", "series"),
    "MvGaussianRandomWalk": (
        "a * np.ones(3), cov=s * cov, init_dist=pm.MvNormal.dist(np.zeros(3), cov), steps=3",
        "series.reshape(4, 3)",
    ),
    "MvStudentTRandomWalk": (
        "nu=4, mu=a * np.ones(3), scale=s * cov, init_dist=pm.MvNormal.dist(np.zeros(3), cov), steps=3",
        "series.reshape(4, 3)",
    ),
    "AR": ("[a, p, -0.2], s, constant=True, init_dist=pm.Normal.dist(shape=2), steps=4", "series"),
    "GARCH11": ("s, p / 2, 0.3, 1.2, steps=5", "real"),
    "EulerMaruyama": (
        "0.1, lambda x, k, g: (-k * x, g), (p, s), init_dist=pm.Normal.dist(), steps=5",
        "real",
    ),
}
_ONLY_OBSERVED = ("counts", "classes", "clip")
MODELS = {
    name: "\n".join(
        [f"pm.{kind}('x', {arguments})"] * (not any(word in data for word in _ONLY_OBSERVED))
        + [f"pm.{kind}('y', {arguments}, observed={data})"] * bool(data)
    )
    for name, (arguments, data) in _CALLS.items()
    for kind in [name.partition("(")[0]]
} | {
    "ordered": "pm.Normal('x', a + np.arange(3), s, transform=transforms.ordered, initval=[0.0, 1, 2])",
    "log_exp_m1": "pm.HalfNormal('x', s, default_transform=transforms.log_exp_m1)",
    "chained": "pm.HalfNormal('x', s, shape=3, transform=transforms.ordered, initval=[0.5, 1, 2])",
    "imputed": "pm.Gamma('y', 1 + s, 1 + p, observed=np.where(counts == 2, np.nan, positive))",
    "imputed(vectors)": "pm.MvNormal('y', a * np.ones(3), s * cov, observed=[[1, np.nan, 0], [0.5, 1, 2]])",
    "imputed(Gumbel)": "pm.Gumbel('y', a, s, observed=np.where(counts == 2, np.nan, real))",
}


def source(name: str) -> str:
    return HEAD + "".join(f"    {line}\n" for line in MODELS[name].splitlines())


def built(name: str) -> Any:
    names: dict[str, Any] = {}
    exec(source(name), names)
    return names["model"]
