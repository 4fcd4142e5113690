"""PyMC's continuous distributions, and their truncated, censored, mixed and hurdle forms.

`tails` lie where a probability is below the rounding of 1, and `far_tails` where it underflows.
"""

import math

import numpy as np
import scipy
from mpmath import (
    atan,
    besseli,
    betainc,
    cos,
    erf,
    erfc,
    exp,
    expm1,
    fsum,
    gammainc,
    inf,
    log,
    log1p,
    loggamma,
    ncdf,
    npdf,
    pi,
    sqrt,
)

from conformance._catalog.distribution_cases import cases_of
from conformance._distributions.exact import sigmoid
from conformance._distributions.forms import censored, hurdle, truncated
from conformance._distributions.table import (
    ABOVE_ZERO,
    FROM_ZERO,
    UNIT,
    Distribution,
    Support,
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


def log_beta(a, b):
    return loggamma(a) + loggamma(b) - loggamma(a + b)


def beta_cdf(x, a, b):
    return betainc(a, b, 0, x, regularized=True)


def t_logp(x, nu, mu, sigma):
    return -(nu + 1) / 2 * log1p(((x - mu) / sigma) ** 2 / nu) - log_beta(nu / 2, 0.5) - log(sigma * sqrt(nu))


def t_cdf(x, nu, mu, sigma):
    tail = beta_cdf(nu / (nu + ((x - mu) / sigma) ** 2), nu / 2, 0.5) / 2
    return tail if x < mu else 1 - tail


def skew_t_share(x, a, b, mu, sigma):
    z = (x - mu) / sigma
    return (1 + z / sqrt(a + b + z * z)) / 2


def skew_t_logp(x, a, b, mu, sigma):
    y = skew_t_share(x, a, b, mu, sigma)
    return (a + 0.5) * log(y) + (b + 0.5) * log(1 - y) - log_beta(a, b) + log(4 / (sigma * sqrt(a + b)))


def ex_gaussian_part(x, mu, sigma, nu):
    return exp((mu - x) / nu + (sigma / nu) ** 2 / 2) * ncdf(x, mu + sigma**2 / nu, sigma)


def triangular_logp(x, lower, c, upper):
    return log(2 / (upper - lower) * ((x - lower) / (c - lower) if x < c else (upper - x) / (upper - c)))


def triangular_cdf(x, lower, c, upper):
    width = upper - lower
    return (x - lower) ** 2 / (width * (c - lower)) if x < c else 1 - (upper - x) ** 2 / (width * (upper - c))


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
    lambda x, mu, sigma: log(npdf(x, mu, sigma)),
    {"ordinary": BULK, **NORMAL_TAILS, "narrow": at(999.9999, 1000.0002, mu=1000.0, sigma=1e-4)},
    cdf=lambda x, mu, sigma: ncdf(x, mu, sigma),
    sf=lambda x, mu, sigma: ncdf(-x, -mu, sigma),
    has="logcdf icdf",
    like=lambda mu, sigma: scipy.stats.norm(mu, sigma),
    free="value",
)
LOG_NORMAL = Distribution(
    "LogNormal",
    {"mu": real(0.2), "sigma": positive(0.6)},
    lambda x, mu, sigma: log(npdf(log(x), mu, sigma) / x),
    {
        "ordinary": POSITIVE_BULK,
        "tails": at(1e-4, 3e-3, 400.0, 2e4),
        "far_tails": at(1e-14, 1e13),
        "outside": NOT_POSITIVE,
    },
    ABOVE_ZERO,
    cdf=lambda x, mu, sigma: ncdf(log(x), mu, sigma),
    sf=lambda x, mu, sigma: ncdf(-log(x), -mu, sigma),
    has="logcdf icdf",
    like=lambda mu, sigma: scipy.stats.lognorm(sigma, scale=np.exp(mu)),
    free="interval",
)
GAMMA = Distribution(
    "Gamma",
    {"alpha": positive(2.5), "beta": positive(1.4)},
    lambda x, alpha, beta: alpha * log(beta) + (alpha - 1) * log(x) - beta * x - loggamma(alpha),
    {
        "ordinary": POSITIVE_BULK,
        "small_shape": at(1e-12, 1e-3, 0.2, 3.0, alpha=0.05),
        "large_shape": at(330.0, 350.0, 361.0, 390.0, alpha=500.0),
        "tails": at(1e-20, 1e-8, 35.0, 90.0),
        "far_tails": at(20.0, 1500.0, alpha=500.0),
        "outside": NOT_POSITIVE,
    },
    ABOVE_ZERO,
    cdf=lambda x, alpha, beta: gammainc(alpha, 0, beta * x, regularized=True),
    has="logcdf icdf",
    like=lambda alpha, beta: scipy.stats.gamma(alpha, scale=1 / beta),
    free="interval",
)
EXPONENTIAL = Distribution(
    "Exponential",
    {"lam": positive(1.4)},
    lambda x, lam: log(lam) - lam * x,
    {
        "ordinary": POSITIVE_BULK,
        "tails": at(1e-30, 1e-9, 40.0, 900.0),
        "zero": at(0.0, 0.7),
        "outside": NEGATIVE,
    },
    FROM_ZERO,
    cdf=lambda x, lam: -expm1(-lam * x),
    sf=lambda x, lam: exp(-lam * x),
    has="logcdf icdf",
    like=lambda lam: scipy.stats.expon(scale=1 / lam),
    free="interval",
)
WEIBULL = Distribution(
    "Weibull",
    {"alpha": positive(1.7), "beta": positive(2.2)},
    lambda x, alpha, beta: log(alpha / x) + alpha * log(x / beta) - (x / beta) ** alpha,
    {
        "ordinary": POSITIVE_BULK,
        "small_shape": at(1e-9, 0.01, 5.0, 900.0, alpha=0.2),
        "tails": at(1e-20, 1e-7, 25.0, 300.0),
        "outside": NOT_POSITIVE,
    },
    ABOVE_ZERO,
    cdf=lambda x, alpha, beta: -expm1(-((x / beta) ** alpha)),
    sf=lambda x, alpha, beta: exp(-((x / beta) ** alpha)),
    has="logcdf icdf",
    like=lambda alpha, beta: scipy.stats.weibull_min(alpha, scale=beta),
    free="interval",
)

ON_THE_LINE = cases_of(
    NORMAL,
    Distribution(
        "StudentT",
        {"nu": positive(4.5), **LOCATED},
        t_logp,
        {
            "ordinary": BULK,
            "heavy": at(-40.0, -0.1, 3.0, 900.0, nu=0.8),
            "nearly_normal": at(-5.0, 0.3, 2.5, 7.0, nu=300.0),
            "tails": at(-900.0, -60.0, 75.0, 2000.0),
            "at_the_mode": at(0.7, 1.5),
        },
        cdf=t_cdf,
        has="logcdf icdf",
        like=lambda nu, mu, sigma: scipy.stats.t(nu, mu, sigma),
        free="value",
    ),
    Distribution(
        "SkewStudentT",
        {"a": positive(2.5), "b": positive(4.0), **LOCATED},
        skew_t_logp,
        {"ordinary": BULK, "tails": at(-900.0, -60.0, 75.0, 800.0)},
        cdf=lambda x, a, b, mu, sigma: beta_cdf(skew_t_share(x, a, b, mu, sigma), a, b),
        has="logcdf icdf",
        like=lambda a, b, mu, sigma: scipy.stats.jf_skew_t(a, b, mu, sigma),
        free="value",
    ),
    Distribution(
        "Cauchy",
        {"alpha": real(0.7), "beta": positive(1.3)},
        lambda x, alpha, beta: -log(pi * beta) - log1p(((x - alpha) / beta) ** 2),
        {"ordinary": BULK, "tails": HEAVY_TAILS},
        cdf=lambda x, alpha, beta: 0.5 + atan((x - alpha) / beta) / pi,
        has="logcdf icdf",
        like=lambda alpha, beta: scipy.stats.cauchy(alpha, beta),
        without="icdf:ends",  # the tangent of a rounded pi / 2 is finite
        free="value",
    ),
    Distribution(
        "Laplace",
        {"mu": real(0.7), "b": positive(1.3)},
        lambda x, mu, b: -log(2 * b) - abs(x - mu) / b,
        {"ordinary": BULK, **EXPONENTIAL_TAILS},
        cdf=lambda x, mu, b: exp((x - mu) / b) / 2 if x < mu else 1 - exp((mu - x) / b) / 2,
        has="logcdf icdf",
        like=lambda mu, b: scipy.stats.laplace(mu, b),
        free="value",
    ),
    Distribution(
        "AsymmetricLaplace",
        {"kappa": positive(1.8), "mu": real(0.7), "b": positive(1.3)},
        lambda x, kappa, mu, b: (
            log(b / (kappa + 1 / kappa)) - b * abs(x - mu) * (kappa if x > mu else 1 / kappa)
        ),
        {"ordinary": BULK, **EXPONENTIAL_TAILS},
        like=lambda kappa, mu, b: scipy.stats.laplace_asymmetric(kappa, mu, 1 / b),
        free="value",
    ),
    Distribution(
        "Logistic",
        {"mu": real(0.7), "s": positive(1.3)},
        lambda x, mu, s: log(sigmoid((x - mu) / s) * sigmoid((mu - x) / s) / s),
        {"ordinary": BULK, **EXPONENTIAL_TAILS},
        cdf=lambda x, mu, s: sigmoid((x - mu) / s),
        has="logcdf icdf",
        like=lambda mu, s: scipy.stats.logistic(mu, s),
        free="value",
    ),
    Distribution(
        "Gumbel",
        {"mu": real(0.7), "beta": positive(1.3)},
        lambda x, mu, beta: (mu - x) / beta - exp((mu - x) / beta) - log(beta),
        {
            "ordinary": BULK,
            "tails": at(-6.0, -4.5, 60.0, 110.0),
            "far_tails": at(-30.0, -10.0, 1700.0, 5000.0),
        },
        cdf=lambda x, mu, beta: exp(-exp((mu - x) / beta)),
        has="logcdf icdf",
        like=lambda mu, beta: scipy.stats.gumbel_r(mu, beta),
        free="value",
    ),
    Distribution(
        "Moyal",
        LOCATED,
        lambda x, mu, sigma: ((mu - x) / sigma - exp((mu - x) / sigma)) / 2 - log(sigma * sqrt(2 * pi)),
        {
            "ordinary": BULK,
            "tails": at(-7.0, -5.0, 110.0, 200.0),
            "far_tails": at(-12.0, -10.0, 2500.0, 5000.0),
        },
        cdf=lambda x, mu, sigma: erfc(exp((mu - x) / sigma / 2) / sqrt(2)),
        has="logcdf icdf",
        like=lambda mu, sigma: scipy.stats.moyal(mu, sigma),
        free="value",
    ),
    Distribution(
        "SkewNormal",
        {"alpha": real(2.5), **LOCATED},
        lambda x, alpha, mu, sigma: log(2 * npdf(x, mu, sigma) * ncdf(alpha * (x - mu) / sigma)),
        {"ordinary": at(-0.4, 0.3, 0.9, 2.5), "short_tail": at(-4.5, -6.0, 1.0), "long_tail": at(12.5, 65.0)},
        like=lambda alpha, mu, sigma: scipy.stats.skewnorm(alpha, mu, sigma),
        free="value",
    ),
    Distribution(
        "ExGaussian",
        {**LOCATED, "nu": positive(2.1)},
        lambda x, mu, sigma, nu: log(ex_gaussian_part(x, mu, sigma, nu) / nu),
        {"ordinary": BULK, "nearly_normal": at(-3.0, 0.3, 2.5, 5.0, nu=0.06), **NORMAL_TAILS},
        cdf=lambda x, mu, sigma, nu: ncdf(x, mu, sigma) - ex_gaussian_part(x, mu, sigma, nu),
        has="logcdf",
        like=lambda mu, sigma, nu: scipy.stats.exponnorm(nu / sigma, mu, sigma),
        free="value",
    ),
    Distribution(
        "NormalMixture",
        {"w": weights([0.2, 0.5, 0.3]), "mu": real([-2.0, 0.5, 4.0]), "sigma": positive([0.6, 1.3, 2.0])},
        lambda x, w, mu, sigma: log(fsum(c * npdf(x, m, s) for c, m, s in zip(w, mu, sigma, strict=True))),
        {
            "ordinary": BULK,
            "far_apart": at(-300.0, 0.3, 499.0, 250.0, mu=[-300.0, 0.5, 500.0]),
            **NORMAL_TAILS,
        },
        cdf=lambda x, w, mu, sigma: fsum(c * ncdf(x, m, s) for c, m, s in zip(w, mu, sigma, strict=True)),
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
        "HalfNormal",
        {"sigma": positive(1.3)},
        lambda x, sigma: log(2 * npdf(x, 0, sigma)),
        {
            "ordinary": POSITIVE_BULK,
            "tails": at(1e-6, 1e-3, 12.5, 65.0),
            "zero": at(0.0, 0.7),
            "outside": NEGATIVE,
        },
        FROM_ZERO,
        cdf=lambda x, sigma: erf(x / sigma / sqrt(2)),
        has="logcdf icdf",
        like=lambda sigma: scipy.stats.halfnorm(0, sigma),
        free="interval",
    ),
    Distribution(
        "HalfCauchy",
        {"beta": positive(1.3)},
        lambda x, beta: log(2 / (pi * beta)) - log1p((x / beta) ** 2),
        {
            "ordinary": POSITIVE_BULK,
            "tails": at(1e-30, 1e-9, 400.0, 2e6),
            "zero": at(0.0, 0.7),
            "outside": NEGATIVE,
        },
        FROM_ZERO,
        cdf=lambda x, beta: 2 * atan(x / beta) / pi,
        has="logcdf icdf",
        like=lambda beta: scipy.stats.halfcauchy(0, beta),
        without="icdf:ends",
        free="interval",
    ),
    Distribution(
        "HalfStudentT",
        {"nu": positive(4.5), "sigma": positive(1.3)},
        lambda x, nu, sigma: log(2) + t_logp(x, nu, 0, sigma),
        {
            "ordinary": POSITIVE_BULK,
            "tails": at(1e-30, 1e-9, 400.0, 2e6),
            "zero": at(0.0, 0.7),
            "outside": NEGATIVE,
        },
        FROM_ZERO,
        cdf=lambda x, nu, sigma: 2 * t_cdf(x, nu, 0, sigma) - 1,
        has="icdf",
        draw=lambda rng, size, nu, sigma: abs(scipy.stats.t.rvs(nu, 0, sigma, size=size, random_state=rng)),
        free="interval",
    ),
    Distribution(
        "InverseGamma",
        {"alpha": positive(2.5), "beta": positive(1.4)},
        lambda x, alpha, beta: alpha * log(beta) - (alpha + 1) * log(x) - beta / x - loggamma(alpha),
        {
            "ordinary": POSITIVE_BULK,
            "tails": at(0.01, 0.03, 1e7, 1e12),
            "far_tails": at(1e-4, 1e-3),
            "outside": NOT_POSITIVE,
        },
        ABOVE_ZERO,
        cdf=lambda x, alpha, beta: gammainc(alpha, beta / x, inf, regularized=True),
        has="logcdf icdf",
        like=lambda alpha, beta: scipy.stats.invgamma(alpha, scale=beta),
        free="interval",
    ),
    Distribution(
        "Wald",
        {"mu": positive(1.6), "lam": positive(2.3)},
        lambda x, mu, lam: log(lam / (2 * pi * x**3)) / 2 - lam * (x - mu) ** 2 / (2 * mu**2 * x),
        {
            "ordinary": POSITIVE_BULK,
            "skewed": at(1e-3, 0.01, 0.5, 40.0, mu=50.0, lam=0.01),
            "narrow": at(1.5, 1.58, 1.61, 1.7, lam=2000.0),
            "tails": at(1e-3, 0.02, 90.0, 400.0),
            "outside": NOT_POSITIVE,
        },
        ABOVE_ZERO,
        cdf=lambda x, mu, lam: (
            ncdf(sqrt(lam / x) * (x / mu - 1)) + exp(2 * lam / mu) * ncdf(-sqrt(lam / x) * (x / mu + 1))
        ),
        has="logcdf",
        like=lambda mu, lam: scipy.stats.invgauss(mu / lam, scale=lam),
        free="interval",
    ),
    Distribution(
        "Rice",
        {"nu": positive(1.6), "sigma": positive(0.9)},
        lambda x, nu, sigma: (
            log(x * besseli(0, x * nu / sigma**2) / sigma**2) - (x**2 + nu**2) / (2 * sigma**2)
        ),
        {
            "ordinary": POSITIVE_BULK,
            "strong_signal": at(28.0, 29.5, 30.2, 32.0, nu=30.0, unconstrained={"free": [3.38, 3.42]}),
            "tails": at(1e-12, 1e-4, 11.0, 25.0),
            "far_tails": at(40.0, 90.0),
            "far_unconstrained": at(unconstrained={"free": [-12.0, 3.0]}),
            "outside": NOT_POSITIVE,
        },
        ABOVE_ZERO,
        like=lambda nu, sigma: scipy.stats.rice(nu / sigma, scale=sigma),
        free="interval",
    ),
    Distribution(
        "Pareto",
        {"alpha": positive(2.5), "m": positive(0.15)},
        lambda x, alpha, m: log(alpha / x) + alpha * log(m / x),
        {
            "ordinary": POSITIVE_BULK,
            "tails": at(0.150001, 0.151, 1e7, 1e30),
            "outside": at(-1.0, 0.0, 0.1, 0.5),
        },
        Support("m"),
        cdf=lambda x, alpha, m: 1 - (m / x) ** alpha,
        has="logcdf icdf",
        like=lambda alpha, m: scipy.stats.pareto(alpha, scale=m),
        free="interval",
    ),
)

BOUNDED = cases_of(
    Distribution(
        "Uniform",
        {"lower": real(-1.5), "upper": real(3.2)},
        lambda x, lower, upper: -log(upper - lower),
        {"ordinary": BULK, "outside": at(-4.0, -1.5, 3.2, 3.3)},
        Support("lower", "upper"),
        cdf=lambda x, lower, upper: (x - lower) / (upper - lower),
        has="logcdf icdf",
        like=lambda lower, upper: scipy.stats.uniform(lower, upper - lower),
        free="interval",
    ),
    Distribution(
        "Triangular",
        {"lower": real(-1.5), "c": real(0.6), "upper": real(3.2)},
        triangular_logp,
        {"ordinary": BULK, "tails": at(-1.49999, 3.19999), "outside": at(-4.0, -1.5, 3.2, 3.3)},
        Support("lower", "upper"),
        cdf=triangular_cdf,
        has="logcdf icdf",
        like=lambda lower, c, upper: scipy.stats.triang((c - lower) / (upper - lower), lower, upper - lower),
        free="interval",
    ),
    Distribution(
        "Beta",
        {"alpha": positive(2.5), "beta": positive(3.4)},
        lambda x, alpha, beta: (alpha - 1) * log(x) + (beta - 1) * log1p(-x) - log_beta(alpha, beta),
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
        UNIT,
        cdf=lambda x, alpha, beta: beta_cdf(x, alpha, beta),
        has="logcdf icdf",
        like=lambda alpha, beta: scipy.stats.beta(alpha, beta),
        free="interval",
    ),
    Distribution(
        "Kumaraswamy",
        {"a": positive(2.5), "b": positive(3.4)},
        lambda x, a, b: log(a * b) + (a - 1) * log(x) + (b - 1) * log1p(-(x**a)),
        {"ordinary": UNIT_BULK, "tails": at(1e-30, 1e-8, 0.9999, 0.999999), "outside": OUTSIDE_UNIT},
        UNIT,
        cdf=lambda x, a, b: -expm1(b * log1p(-(x**a))),
        has="logcdf icdf",
        draw=lambda rng, size, a, b: scipy.stats.beta.rvs(1, b, size=size, random_state=rng) ** (1 / a),
        free="interval",
    ),
    Distribution(
        "LogitNormal",
        LOCATED,
        lambda x, mu, sigma: log(npdf(log(x / (1 - x)), mu, sigma) / (x * (1 - x))),
        {"ordinary": UNIT_BULK, "tails": at(1e-30, 1e-8, 0.9999, 0.999999), "outside": OUTSIDE_UNIT},
        UNIT,
        cdf=lambda x, mu, sigma: ncdf(log(x / (1 - x)), mu, sigma),
        has="logcdf icdf",
        draw=lambda rng, size, mu, sigma: scipy.special.expit(rng.normal(mu, sigma, size)),
        free="value",  # PyMC gives it no transform
    ),
    Distribution(
        "VonMises",
        {"mu": real(0.7), "kappa": positive(2.4)},
        lambda x, mu, kappa: kappa * cos(x - mu) - log(2 * pi * besseli(0, kappa)),
        {
            "ordinary": BULK,
            "across_the_cut": at(-3.1, -2.5, 2.6, 3.1, mu=3.0),
            "concentrated": at(0.65, 0.71, 0.8, -2.0, kappa=900.0),
            "nearly_flat": at(kappa=1e-3),
            "outside": at(-3.2, 4.0, 0.5),
        },
        Support(-math.pi, math.pi),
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
)
