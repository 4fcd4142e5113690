"""PyMC's continuous distributions, and their truncated, censored, mixed and hurdle forms.

`tails` lie where a probability is below the rounding of 1, and `far_tails` where it underflows.
"""

import math

import numpy as np
import scipy

from conformance._pymc.distribution_cases import cases_of
from conformance._pymc.laws.composed import Mixture
from conformance._pymc.laws.forms import censored, hurdle, truncated
from conformance._pymc.laws.named import law_named
from conformance._pymc.laws.numbers import atan2, cos
from conformance._pymc.laws.table import (
    Distribution,
    Transformed,
    at,
    positive,
    real,
    weights,
)

LOCATED = {"mu": real(0.7), "sigma": positive(1.3)}
BULK, POSITIVE_BULK, UNIT_BULK = at(-1.2, 0.3, 0.9, 2.5), at(0.2, 0.9, 1.7, 4.1), at(0.08, 0.35, 0.6, 0.93)
NEGATIVE, NOT_POSITIVE, OUTSIDE_UNIT = at(-2.0, -1e-9, 0.5), at(-2.0, 0.0, 0.5), at(-0.5, 0.0, 1.0, 1.5)
HEAVY_TAILS = at(-3e5, -250.0, 400.0, 2e6)
EXPONENTIAL_TAILS = {
    "tails": at(-90.0, -55.0, 60.0, 110.0),
    "far_tails": at(-4000.0, -1500.0, 1700.0, 5000.0),
}
NORMAL_TAILS = {"tails": at(-25.0, -11.0, 12.5, 30.0), "far_tails": at(-2000.0, -60.0, 65.0, 3000.0)}


def draws_of_normal_mixture(rng, size, w, mu, sigma):
    chosen = rng.choice(len(w), size, p=w)
    return rng.normal(mu[chosen], sigma[chosen])


def truncated_normal_draws(rng, size, mu, sigma, lower, upper=math.inf):
    return scipy.stats.truncnorm.rvs(
        (lower - mu) / sigma, (upper - mu) / sigma, mu, sigma, size=size, random_state=rng
    )


NORMAL = Distribution(
    "Normal",
    LOCATED,
    {"ordinary": BULK, **NORMAL_TAILS, "narrow": at(999.9999, 1000.0002, mu=1000.0, sigma=1e-4)},
    has="logcdf icdf",
    like=lambda mu, sigma: scipy.stats.norm(mu, sigma),
    free="value",
)
LOG_NORMAL = Distribution(
    "LogNormal",
    {"mu": real(0.2), "sigma": positive(0.6)},
    {
        "ordinary": POSITIVE_BULK,
        "tails": at(1e-4, 3e-3, 400.0, 2e4),
        "far_tails": at(1e-14, 1e13),
        "outside": NOT_POSITIVE,
    },
    has="logcdf icdf",
    like=lambda mu, sigma: scipy.stats.lognorm(sigma, scale=np.exp(mu)),
    free="interval",
)
GAMMA = Distribution(
    "Gamma",
    {"alpha": positive(2.5), "beta": positive(1.4)},
    {
        "ordinary": POSITIVE_BULK,
        "small_shape": at(1e-12, 1e-3, 0.2, 3.0, alpha=0.05),
        "large_shape": at(330.0, 350.0, 361.0, 390.0, alpha=500.0),
        "tails": at(1e-20, 1e-8, 35.0, 90.0),
        "far_tails": at(20.0, 1500.0, alpha=500.0),
        "outside": NOT_POSITIVE,
    },
    has="logcdf icdf",
    like=lambda alpha, beta: scipy.stats.gamma(alpha, scale=1 / beta),
    free="interval",
)
EXPONENTIAL = Distribution(
    "Exponential",
    {"lam": positive(1.4)},
    {
        "ordinary": POSITIVE_BULK,
        "tails": at(1e-30, 1e-9, 40.0, 900.0),
        "zero": at(0.0, 0.7),
        "outside": NEGATIVE,
    },
    has="logcdf icdf",
    like=lambda lam: scipy.stats.expon(scale=1 / lam),
    free="interval",
)
WEIBULL = Distribution(
    "Weibull",
    {"alpha": positive(1.7), "beta": positive(2.2)},
    {
        "ordinary": POSITIVE_BULK,
        "small_shape": at(1e-9, 0.01, 5.0, 900.0, alpha=0.2),
        "tails": at(1e-20, 1e-7, 25.0, 300.0),
        "outside": NOT_POSITIVE,
    },
    has="logcdf icdf",
    like=lambda alpha, beta: scipy.stats.weibull_min(alpha, scale=beta),
    free="interval",
)

ON_THE_LINE = cases_of(
    NORMAL,
    Distribution(
        "StudentT",
        {"nu": positive(4.5), **LOCATED},
        {
            "ordinary": BULK,
            "heavy": at(-40.0, -0.1, 3.0, 900.0, nu=0.8),
            "nearly_normal": at(-5.0, 0.3, 2.5, 7.0, nu=300.0),
            "tails": at(-900.0, -60.0, 75.0, 2000.0),
            "at_the_mode": at(0.7, 1.5),
        },
        has="logcdf icdf",
        like=lambda nu, mu, sigma: scipy.stats.t(nu, mu, sigma),
        free="value",
    ),
    Distribution(
        "SkewStudentT",
        {"a": positive(2.5), "b": positive(4.0), **LOCATED},
        {"ordinary": BULK, "tails": at(-900.0, -60.0, 75.0, 800.0)},
        has="logcdf icdf",
        like=lambda a, b, mu, sigma: scipy.stats.jf_skew_t(a, b, mu, sigma),
        free="value",
    ),
    Distribution(
        "Cauchy",
        {"alpha": real(0.7), "beta": positive(1.3)},
        {"ordinary": BULK, "tails": HEAVY_TAILS},
        has="logcdf icdf",
        like=lambda alpha, beta: scipy.stats.cauchy(alpha, beta),
        without="icdf:ends",  # the tangent of a rounded pi / 2 is finite
        free="value",
    ),
    Distribution(
        "Laplace",
        {"mu": real(0.7), "b": positive(1.3)},
        {"ordinary": BULK, **EXPONENTIAL_TAILS},
        has="logcdf icdf",
        like=lambda mu, b: scipy.stats.laplace(mu, b),
        free="value",
    ),
    Distribution(
        "AsymmetricLaplace",
        {"kappa": positive(1.8), "mu": real(0.7), "b": positive(1.3)},
        {"ordinary": BULK, **EXPONENTIAL_TAILS},
        like=lambda kappa, mu, b: scipy.stats.laplace_asymmetric(kappa, mu, 1 / b),
        free="value",
    ),
    Distribution(
        "Logistic",
        {"mu": real(0.7), "s": positive(1.3)},
        {"ordinary": BULK, **EXPONENTIAL_TAILS},
        has="logcdf icdf",
        like=lambda mu, s: scipy.stats.logistic(mu, s),
        free="value",
    ),
    Distribution(
        "Gumbel",
        {"mu": real(0.7), "beta": positive(1.3)},
        {
            "ordinary": BULK,
            "tails": at(-6.0, -4.5, 60.0, 110.0),
            "far_tails": at(-30.0, -10.0, 1700.0, 5000.0),
        },
        has="logcdf icdf",
        like=lambda mu, beta: scipy.stats.gumbel_r(mu, beta),
        free="value",
    ),
    Distribution(
        "Moyal",
        LOCATED,
        {
            "ordinary": BULK,
            "tails": at(-7.0, -5.0, 110.0, 200.0),
            "far_tails": at(-12.0, -10.0, 2500.0, 5000.0),
        },
        has="logcdf icdf",
        like=lambda mu, sigma: scipy.stats.moyal(mu, sigma),
        free="value",
    ),
    Distribution(
        "SkewNormal",
        {"alpha": real(2.5), **LOCATED},
        {"ordinary": at(-0.4, 0.3, 0.9, 2.5), "short_tail": at(-4.5, -6.0, 1.0), "long_tail": at(12.5, 65.0)},
        like=lambda alpha, mu, sigma: scipy.stats.skewnorm(alpha, mu, sigma),
        free="value",
    ),
    Distribution(
        "ExGaussian",
        {**LOCATED, "nu": positive(2.1)},
        {"ordinary": BULK, "nearly_normal": at(-3.0, 0.3, 2.5, 5.0, nu=0.06), **NORMAL_TAILS},
        has="logcdf",
        like=lambda mu, sigma, nu: scipy.stats.exponnorm(nu / sigma, mu, sigma),
        free="value",
    ),
    Distribution(
        "NormalMixture",
        {"w": weights([0.2, 0.5, 0.3]), "mu": real([-2.0, 0.5, 4.0]), "sigma": positive([0.6, 1.3, 2.0])},
        {
            "ordinary": BULK,
            "far_apart": at(-300.0, 0.3, 499.0, 250.0, mu=[-300.0, 0.5, 500.0]),
            **NORMAL_TAILS,
        },
        has="logcdf",
        draw=draws_of_normal_mixture,
        free="value",
    ),
)

POSITIVE = cases_of(
    LOG_NORMAL,
    GAMMA,
    EXPONENTIAL,
    WEIBULL,
    Distribution(
        "ChiSquared",
        {"nu": positive(4.5)},
        {"ordinary": POSITIVE_BULK, "tails": at(1e-20, 1e-8, 35.0, 90.0), "outside": NOT_POSITIVE},
        like=lambda nu: scipy.stats.chi2(nu),
        free="interval",
    ),
    Distribution(
        "HalfNormal",
        {"sigma": positive(1.3)},
        {
            "ordinary": POSITIVE_BULK,
            "tails": at(1e-6, 1e-3, 12.5, 65.0),
            "zero": at(0.0, 0.7),
            "outside": NEGATIVE,
        },
        has="logcdf icdf",
        like=lambda sigma: scipy.stats.halfnorm(0, sigma),
        free="interval",
    ),
    Distribution(
        "HalfCauchy",
        {"beta": positive(1.3)},
        {
            "ordinary": POSITIVE_BULK,
            "tails": at(1e-30, 1e-9, 400.0, 2e6),
            "zero": at(0.0, 0.7),
            "outside": NEGATIVE,
        },
        has="logcdf icdf",
        like=lambda beta: scipy.stats.halfcauchy(0, beta),
        without="icdf:ends",
        free="interval",
    ),
    Distribution(
        "HalfStudentT",
        {"nu": positive(4.5), "sigma": positive(1.3)},
        {
            "ordinary": POSITIVE_BULK,
            "tails": at(1e-30, 1e-9, 400.0, 2e6),
            "zero": at(0.0, 0.7),
            "outside": NEGATIVE,
        },
        has="icdf",
        draw=lambda rng, size, nu, sigma: abs(scipy.stats.t.rvs(nu, 0, sigma, size=size, random_state=rng)),
        free="interval",
    ),
    Distribution(
        "InverseGamma",
        {"alpha": positive(2.5), "beta": positive(1.4)},
        {
            "ordinary": POSITIVE_BULK,
            "tails": at(0.01, 0.03, 1e7, 1e12),
            "far_tails": at(1e-4, 1e-3),
            "outside": NOT_POSITIVE,
        },
        has="logcdf icdf",
        like=lambda alpha, beta: scipy.stats.invgamma(alpha, scale=beta),
        free="interval",
    ),
    Distribution(
        "Wald",
        {"mu": positive(1.6), "lam": positive(2.3)},
        {
            "ordinary": POSITIVE_BULK,
            "skewed": at(1e-3, 0.01, 0.5, 40.0, mu=50.0, lam=0.01),
            "narrow": at(1.5, 1.58, 1.61, 1.7, lam=2000.0),
            "tails": at(1e-3, 0.02, 90.0, 400.0),
            "outside": NOT_POSITIVE,
        },
        has="logcdf",
        like=lambda mu, lam: scipy.stats.invgauss(mu / lam, scale=lam),
        free="interval",
    ),
    Distribution(
        "Rice",
        {"nu": positive(1.6), "sigma": positive(0.9)},
        {
            "ordinary": POSITIVE_BULK,
            "strong_signal": at(28.0, 29.5, 30.2, 32.0, nu=30.0, unconstrained={"free": [3.38, 3.42]}),
            "tails": at(1e-12, 1e-4, 11.0, 25.0),
            "far_tails": at(40.0, 90.0),
            "far_unconstrained": at(unconstrained={"free": [-12.0, 3.0]}),
            "outside": NOT_POSITIVE,
        },
        like=lambda nu, sigma: scipy.stats.rice(nu / sigma, scale=sigma),
        free="interval",
    ),
    Distribution(
        "Pareto",
        {"alpha": positive(2.5), "m": positive(0.15)},
        {
            "ordinary": POSITIVE_BULK,
            "tails": at(0.150001, 0.151, 1e7, 1e30),
            "outside": at(-1.0, 0.0, 0.1, 0.5),
        },
        has="logcdf icdf",
        like=lambda alpha, m: scipy.stats.pareto(alpha, scale=m),
        free="interval",
    ),
)

HEIGHTS = {"x_points": np.array([-2.0, 0.0, 1.0, 3.0]), "pdf_points": np.array([0.1, 1.0, 0.6, 0.2])}
WITHOUT_PARAMETERS = cases_of(
    Distribution("Flat", {}, {"ordinary": BULK, "tails": HEAVY_TAILS}),
    Distribution("HalfFlat", {}, {"ordinary": POSITIVE_BULK, "outside": NEGATIVE}),
    Distribution(
        "Interpolated",
        {},
        {"ordinary": BULK, "outside": at(-2.5, 0.3, 3.5)},
        law=lambda: law_named("Interpolated", **HEIGHTS),
        make=lambda pymc, shape: pymc.Interpolated.dist(**HEIGHTS, shape=shape),
    ),
)

BOUNDED = cases_of(
    Distribution(
        "VonMises(circular)",
        {"mu": real(0.7), "kappa": positive(2.4)},
        {"ordinary": BULK, "around": at(unconstrained={"free": 9.0})},
        law=lambda **given: law_named("VonMises", **given),
        make=lambda pymc, shape, **given: pymc.VonMises.dist(**given, shape=shape),
        free=Transformed(-1.1, lambda free, law: law.logpdf(atan2(cos(free - math.pi / 2), cos(free)))),
    ),
    Distribution(
        "Uniform",
        {"lower": real(-1.5), "upper": real(3.2)},
        {"ordinary": BULK, "outside": at(-4.0, -1.5, 3.2, 3.3)},
        has="logcdf icdf",
        like=lambda lower, upper: scipy.stats.uniform(lower, upper - lower),
        free="interval",
    ),
    Distribution(
        "Triangular",
        {"lower": real(-1.5), "c": real(0.6), "upper": real(3.2)},
        {"ordinary": BULK, "tails": at(-1.49999, 3.19999), "outside": at(-4.0, -1.5, 3.2, 3.3)},
        has="logcdf icdf",
        like=lambda lower, c, upper: scipy.stats.triang((c - lower) / (upper - lower), lower, upper - lower),
        free="interval",
    ),
    Distribution(
        "Beta",
        {"alpha": positive(2.5), "beta": positive(3.4)},
        {
            "ordinary": UNIT_BULK,
            "small_shapes": at(1e-9, 0.2, 0.7, 0.9999, alpha=0.2, beta=0.3),
            "large_shapes": at(0.37, 0.4, 0.41, 0.44, alpha=400.0, beta=600.0),
            "flat": at(alpha=1.0, beta=1.0),
            "tails": at(1e-30, 1e-8, 0.9999, 0.999999),
            "far_tails": at(0.01, 0.9, alpha=400.0, beta=600.0),
            "saturated": at(unconstrained={"free": [-40.0, 40.0]}),
            "outside": OUTSIDE_UNIT,
        },
        has="logcdf icdf",
        like=lambda alpha, beta: scipy.stats.beta(alpha, beta),
        free="interval",
    ),
    Distribution(
        "Kumaraswamy",
        {"a": positive(2.5), "b": positive(3.4)},
        {"ordinary": UNIT_BULK, "tails": at(1e-30, 1e-8, 0.9999, 0.999999), "outside": OUTSIDE_UNIT},
        has="logcdf icdf",
        draw=lambda rng, size, a, b: scipy.stats.beta.rvs(1, b, size=size, random_state=rng) ** (1 / a),
        free="interval",
    ),
    Distribution(
        "LogitNormal",
        LOCATED,
        {"ordinary": UNIT_BULK, "tails": at(1e-30, 1e-8, 0.9999, 0.999999), "outside": OUTSIDE_UNIT},
        has="logcdf icdf",
        draw=lambda rng, size, mu, sigma: scipy.special.expit(rng.normal(mu, sigma, size)),
        free="value",  # PyMC gives it no transform
    ),
    Distribution(
        "VonMises",
        {"mu": real(0.7), "kappa": positive(2.4)},
        {
            "ordinary": BULK,
            "across_the_cut": at(-3.1, -2.5, 2.6, 3.1, mu=3.0),
            "concentrated": at(0.65, 0.71, 0.8, -2.0, kappa=900.0),
            "nearly_flat": at(kappa=1e-3),
            "outside": at(-3.2, 4.0, 0.5),
        },
        like=lambda mu, kappa: scipy.stats.vonmises(kappa, mu),
        free="value",
    ),
)

WITH_ZEROS = {
    "ordinary": at(0.0, 0.9, 0.0, 4.1),
    "tails": at(0.0, 1e-8, 90.0, 2000.0),
    "only_zeros": at(0.0),
    "outside": NEGATIVE,
}
FORMS = cases_of(
    truncated(
        NORMAL,
        "TruncatedNormal",
        {
            "ordinary": BULK,
            "wide": at(lower=-100.0, upper=1000.0, unconstrained={"free": [-2.31, -2.28]}),
            "in_a_tail": at(60.0, 60.01, 60.1, 61.0, lower=60.0, upper=62.0),
            "in_the_other_tail": at(-14.0, -12.5, -12.1, -12.0, lower=-14.0, upper=-12.0),
            "narrow": at(1.0002, 1.0009, lower=1.0, upper=1.001),
            "outside": at(-4.0, -1.5, 3.2, 3.3),
        },
        lower=-1.5,
        upper=3.2,
        has="logcdf icdf",
        draw=truncated_normal_draws,
    ),
    truncated(
        LOG_NORMAL,
        "Truncated(LogNormal)",
        {
            "ordinary": POSITIVE_BULK,
            "wide": at(lower=1e-12, upper=1e12, unconstrained={"free": [-28.0, -27.0]}),
            "in_a_tail": at(400.0, 410.0, 450.0, 600.0, lower=400.0, upper=900.0),
            "from_zero": at(lower=0.0),
            "outside": at(-1.0, 0.05, 5.0, 5.1),
        },
        lower=0.1,
        upper=5.0,
        has="logcdf",
    ),
    censored(
        NORMAL,
        "Censored(Normal)",
        {
            "ordinary": at(-1.5, 0.3, 0.9, 3.2),
            "tails": at(-11.0, 0.3, 12.5, lower=-11.0, upper=12.5),
            "far_tails": at(-60.0, 0.3, 65.0, lower=-60.0, upper=65.0),
            "wide": at(-1.2, 0.3, 0.9, 2.5, lower=-1000.0, upper=1000.0),
            "outlier": at(-900.0, 0.3, 900.0, lower=-1000.0, upper=1000.0),
            "outside": at(-4.0, 0.3, 3.3),
        },
        lower=-1.5,
        upper=3.2,
        has="logcdf",
    ),
    hurdle(GAMMA, WITH_ZEROS),
    hurdle(LOG_NORMAL, WITH_ZEROS),
    Distribution(
        "Mixture",
        {"w": weights([0.3, 0.7]), **LOCATED, "lam": positive(1.4)},
        {"ordinary": BULK, "tails": at(-25.0, -11.0, 12.5, 30.0)},
        law=lambda w, lam, **normal: Mixture(w, (NORMAL.law_at(**normal), EXPONENTIAL.law_at(lam=lam))),
        make=lambda pymc, shape, w, lam, **normal: pymc.Mixture.dist(
            w, [pymc.Normal.dist(**normal), pymc.Exponential.dist(lam)], shape=shape
        ),
        draw=lambda rng, size, w, mu, sigma, lam: np.where(
            rng.uniform(size=size) < w[0], rng.normal(mu, sigma, size), rng.exponential(1 / lam, size)
        ),
    ),
)
