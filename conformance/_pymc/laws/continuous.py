"""The continuous families on the line, under PyMC's names for them and for their parameters."""

import math
from typing import Any

import numpy as np

from conformance._pymc.laws.law import ABOVE_ZERO, FROM_ZERO, UNIT, Family, Support
from conformance._pymc.laws.numbers import (
    atan2,
    beta_below,
    cos,
    erf,
    exp,
    gamma_above,
    gamma_below,
    log,
    log1mexp,
    log1p,
    log_beta,
    log_ndtr,
    log_scaled_bessel,
    log_sigmoid,
    logaddexp,
    logdiffexp,
    loggamma,
    rounded,
    sqrt,
    xlog1py,
    xlogy,
)

_LOG_2, _LOG_PI = math.log(2), math.log(math.pi)
_BY_PRECISION = (lambda tau: {"sigma": 1 / sqrt(tau)},)
_LOCATED: dict[str, Any] = {"spellings": _BY_PRECISION, "defaults": {"mu": 0.0, "sigma": 1.0}}
_LOCATED_BY_LAM: dict[str, Any] = _LOCATED | {"spellings": (lambda lam: {"sigma": 1 / sqrt(lam)},)}


def normal(x: Any, mu: Any, sigma: Any) -> Any:
    return -(((x - mu) / sigma) ** 2) / 2 - log(sigma) - (_LOG_2 + _LOG_PI) / 2


def _student(x: Any, nu: Any, mu: Any, sigma: Any) -> Any:
    return -(nu + 1) / 2 * log1p(((x - mu) / sigma) ** 2 / nu) - log_beta(nu / 2, 0.5) - log(sigma * sqrt(nu))


def _student_below(z: Any, nu: Any) -> Any:
    tail = beta_below(nu / 2, 0.5, nu / (nu + z * z)) / 2
    return np.where(z < 0, log(tail), log1p(-tail))


def _skew_share(z: Any, a: Any, b: Any) -> Any:
    """The variable of the Beta distribution behind Jones and Faddy's skew t."""
    root = sqrt(a + b + z * z)
    small = (a + b) / (2 * root * (root + abs(z)))
    return np.where(z < 0, small, 1 - small)


def _skew_student(x: Any, a: Any, b: Any, mu: Any, sigma: Any) -> Any:
    z = (x - mu) / sigma
    shares = (a + 0.5) * log(_skew_share(z, a, b)) + (b + 0.5) * log(_skew_share(-z, a, b))
    return shares - log_beta(a, b) + log(4 / (sigma * sqrt(a + b)))


def _laplace_below(z: Any, kappa: Any) -> Any:
    left, right = z / kappa + log(kappa**2 / (1 + kappa**2)), -abs(z) * kappa - log1p(kappa**2)
    return np.where(z < 0, left, log1mexp(right))


def _ex_gaussian_part(x: Any, mu: Any, sigma: Any, nu: Any) -> Any:
    return (mu - x) / nu + (sigma / nu) ** 2 / 2 + log_ndtr((x - mu) / sigma - sigma / nu)


def _wald_parts(x: Any, mu: Any, lam: Any) -> tuple[Any, Any]:
    return sqrt(lam / x) * (x / mu - 1), 2 * lam / mu + log_ndtr(-sqrt(lam / x) * (x / mu + 1))


def _wald_below(x: Any, mu: Any, lam: Any, alpha: Any) -> Any:
    z, rest = _wald_parts(x - alpha, mu, lam)
    return logaddexp(log_ndtr(z), rest)


def _wald_above(x: Any, mu: Any, lam: Any, alpha: Any) -> Any:
    z, rest = _wald_parts(x - alpha, mu, lam)
    return logdiffexp(log_ndtr(-z), rest)


def _triangle_below(x: Any, lower: Any, c: Any, upper: Any) -> Any:
    left, right = 2 * log(x - lower) - log(c - lower), 2 * log(upper - x) - log(upper - c)
    return np.where(x < c, left - log(upper - lower), log1mexp(right - log(upper - lower)))


def _logit(x: Any) -> Any:
    return log(x) - log1p(-x)


def _interpolated(x: Any, x_points: Any, pdf_points: Any) -> Any:
    at, heights = rounded(x_points), rounded(pdf_points)
    area = ((heights[1:] + heights[:-1]) / 2 * np.diff(at)).sum()
    return log(np.interp(rounded(x), at, heights) / area)


FAMILIES = (
    Family("Flat", lambda x: 0 * x, is_normalised=False),
    Family("HalfFlat", lambda x: 0 * x, support=FROM_ZERO, is_normalised=False),
    Family(
        "Normal",
        normal,
        lambda x, mu, sigma: log_ndtr((x - mu) / sigma),
        lambda x, mu, sigma: log_ndtr((mu - x) / sigma),
        positive="sigma",
        **_LOCATED,
    ),
    Family(
        "StudentT",
        _student,
        lambda x, nu, mu, sigma: _student_below((x - mu) / sigma, nu),
        lambda x, nu, mu, sigma: _student_below((mu - x) / sigma, nu),
        positive="nu sigma",
        **_LOCATED_BY_LAM,
    ),
    Family(
        "SkewStudentT",
        _skew_student,
        lambda x, a, b, mu, sigma: log(beta_below(a, b, _skew_share((x - mu) / sigma, a, b))),
        lambda x, a, b, mu, sigma: log(beta_below(b, a, _skew_share((mu - x) / sigma, a, b))),
        positive="a b sigma",
        **_LOCATED_BY_LAM,
    ),
    Family(
        "Cauchy",
        lambda x, alpha, beta: -_LOG_PI - log(beta) - log1p(((x - alpha) / beta) ** 2),
        lambda x, alpha, beta: log(atan2(beta, alpha - x)) - _LOG_PI,
        lambda x, alpha, beta: log(atan2(beta, x - alpha)) - _LOG_PI,
        positive="beta",
    ),
    Family(
        "Laplace",
        lambda x, mu, b: -log(2 * b) - abs(x - mu) / b,
        lambda x, mu, b: _laplace_below((x - mu) / b, b**0),
        lambda x, mu, b: _laplace_below((mu - x) / b, b**0),
        positive="b",
    ),
    Family(
        "AsymmetricLaplace",
        lambda x, kappa, mu, b: (
            log(b / (kappa + 1 / kappa)) - b * abs(x - mu) * np.where(x > mu, kappa, 1 / kappa)
        ),
        lambda x, kappa, mu, b: _laplace_below((x - mu) * b, kappa),
        lambda x, kappa, mu, b: _laplace_below((mu - x) * b, 1 / kappa),
        positive="kappa b",
        spellings=(lambda q: {"kappa": sqrt(q / (1 - q))},),
    ),
    Family(
        "Logistic",
        lambda x, mu, s: log_sigmoid((x - mu) / s) + log_sigmoid((mu - x) / s) - log(s),
        lambda x, mu, s: log_sigmoid((x - mu) / s),
        lambda x, mu, s: log_sigmoid((mu - x) / s),
        positive="s",
        defaults={"mu": 0.0, "s": 1.0},
    ),
    Family(
        "Gumbel",
        lambda x, mu, beta: (mu - x) / beta - exp((mu - x) / beta) - log(beta),
        lambda x, mu, beta: -exp((mu - x) / beta),
        positive="beta",
    ),
    Family(
        "Moyal",
        lambda x, mu, sigma: normal(exp((mu - x) / sigma / 2), 0, 1) + (mu - x) / sigma / 2 - log(sigma),
        lambda x, mu, sigma: _LOG_2 + log_ndtr(-exp((mu - x) / sigma / 2)),
        lambda x, mu, sigma: log(erf(exp((mu - x) / sigma / 2) / math.sqrt(2))),
        positive="sigma",
        **_LOCATED,
    ),
    Family(
        "SkewNormal",
        lambda x, alpha, mu, sigma: _LOG_2 + normal(x, mu, sigma) + log_ndtr(alpha * (x - mu) / sigma),
        positive="sigma",
        spellings=_BY_PRECISION,
        defaults={"alpha": 1.0, "mu": 0.0, "sigma": 1.0},
    ),
    Family(
        "ExGaussian",
        lambda x, mu, sigma, nu: _ex_gaussian_part(x, mu, sigma, nu) - log(nu),
        lambda x, mu, sigma, nu: logdiffexp(log_ndtr((x - mu) / sigma), _ex_gaussian_part(x, mu, sigma, nu)),
        lambda x, mu, sigma, nu: logaddexp(log_ndtr((mu - x) / sigma), _ex_gaussian_part(x, mu, sigma, nu)),
        positive="sigma nu",
        **_LOCATED,
    ),
    Family(
        "LogNormal",
        lambda x, mu, sigma: normal(log(x), mu, sigma) - log(x),
        lambda x, mu, sigma: log_ndtr((log(x) - mu) / sigma),
        lambda x, mu, sigma: log_ndtr((mu - log(x)) / sigma),
        ABOVE_ZERO,
        positive="sigma",
        **_LOCATED,
    ),
    Family(
        "Gamma",
        lambda x, alpha, beta: alpha * log(beta) + xlogy(alpha - 1, x) - beta * x - loggamma(alpha),
        lambda x, alpha, beta: log(gamma_below(alpha, beta * x)),
        lambda x, alpha, beta: log(gamma_above(alpha, beta * x)),
        FROM_ZERO,
        positive="alpha beta",
        spellings=(
            lambda mu, sigma: {"alpha": (mu / sigma) * (mu / abs(sigma)), "beta": mu / sigma**2},
            lambda scale: {"beta": 1 / scale},
        ),
    ),
    Family(
        "ChiSquared",
        lambda x, nu: xlogy(nu / 2 - 1, x) - x / 2 - nu / 2 * _LOG_2 - loggamma(nu / 2),
        lambda x, nu: log(gamma_below(nu / 2, x / 2)),
        lambda x, nu: log(gamma_above(nu / 2, x / 2)),
        FROM_ZERO,
        positive="nu",
    ),
    Family(
        "Exponential",
        lambda x, lam: log(lam) - lam * x,
        logsf=lambda x, lam: -lam * x,
        support=FROM_ZERO,
        positive="lam",
        spellings=(lambda scale: {"lam": 1 / scale},),
        defaults={"lam": 1.0},
    ),
    Family(
        "Weibull",
        lambda x, alpha, beta: log(alpha / beta) + xlogy(alpha - 1, x / beta) - (x / beta) ** alpha,
        logsf=lambda x, alpha, beta: -((x / beta) ** alpha),
        support=FROM_ZERO,
        positive="alpha beta",
    ),
    Family(
        "HalfNormal",
        lambda x, sigma: _LOG_2 + normal(x, 0, sigma),
        lambda x, sigma: log(erf(x / sigma / math.sqrt(2))),
        lambda x, sigma: _LOG_2 + log_ndtr(-x / sigma),
        FROM_ZERO,
        positive="sigma",
        **_LOCATED,
    ),
    Family(
        "HalfCauchy",
        lambda x, beta: _LOG_2 - _LOG_PI - log(beta) - log1p((x / beta) ** 2),
        lambda x, beta: log(2 * atan2(x, beta)) - _LOG_PI,
        lambda x, beta: log(2 * atan2(beta, x)) - _LOG_PI,
        FROM_ZERO,
        positive="beta",
    ),
    Family(
        "HalfStudentT",
        lambda x, nu, sigma: _LOG_2 + _student(x, nu, 0, sigma),
        lambda x, nu, sigma: log(beta_below(0.5, nu / 2, x * x / (nu * sigma**2 + x * x))),
        lambda x, nu, sigma: _LOG_2 + _student_below(-x / sigma, nu),
        FROM_ZERO,
        positive="nu sigma",
        **_LOCATED_BY_LAM,
    ),
    Family(
        "InverseGamma",
        lambda x, alpha, beta: alpha * log(beta) - (alpha + 1) * log(x) - beta / x - loggamma(alpha),
        lambda x, alpha, beta: log(gamma_above(alpha, beta / x)),
        lambda x, alpha, beta: log(gamma_below(alpha, beta / x)),
        ABOVE_ZERO,
        positive="alpha beta",
        spellings=(lambda mu, sigma: {"alpha": 2 + (mu / sigma) ** 2, "beta": mu * (1 + (mu / sigma) ** 2)},),
        defaults={"beta": 1.0},
    ),
    Family(
        "Wald",
        lambda x, mu, lam, alpha: normal((x - alpha) / mu, 1, sqrt((x - alpha) / lam)) - log(x - alpha),
        _wald_below,
        _wald_above,
        Support("alpha", closed=False),
        positive="mu lam",
        valid=lambda alpha: alpha >= 0,
        spellings=(lambda lam, phi: {"mu": lam / phi}, lambda mu, phi: {"lam": mu * phi}),
        defaults={"lam": 1.0, "alpha": 0.0},
    ),
    Family(
        "Rice",
        lambda x, nu, sigma: (
            log(x / sigma**2) + log_scaled_bessel(x * nu / sigma**2) - ((x - nu) / sigma) ** 2 / 2
        ),
        support=ABOVE_ZERO,
        positive="sigma",
        valid=lambda nu: nu >= 0,
        spellings=(lambda b, sigma: {"nu": b * sigma},),
        defaults={"sigma": 1.0},
    ),
    Family(
        "Pareto",
        lambda x, alpha, m: log(alpha / x) + alpha * log(m / x),
        logsf=lambda x, alpha, m: alpha * log(m / x),
        support=Support("m"),
        positive="alpha m",
    ),
    Family(
        "Uniform",
        lambda x, lower, upper: -log(upper - lower),
        lambda x, lower, upper: log((x - lower) / (upper - lower)),
        support=Support("lower", "upper"),
        valid=lambda lower, upper: lower <= upper,
        defaults={"lower": 0.0, "upper": 1.0},
    ),
    Family(
        "Triangular",
        lambda x, lower, c, upper: (
            log(2 / (upper - lower))
            + np.where(x < c, log(x - lower) - log(c - lower), 0)
            + np.where(x > c, log(upper - x) - log(upper - c), 0)
        ),
        _triangle_below,
        support=Support("lower", "upper"),
        valid=lambda lower, c, upper: (lower <= c) & (c <= upper),
        defaults={"lower": 0.0, "c": 0.5, "upper": 1.0},
    ),
    Family(
        "Beta",
        lambda x, alpha, beta: xlogy(alpha - 1, x) + xlog1py(beta - 1, -x) - log_beta(alpha, beta),
        lambda x, alpha, beta: log(beta_below(alpha, beta, x)),
        lambda x, alpha, beta: log(beta_below(beta, alpha, 1 - x)),
        UNIT,
        positive="alpha beta",
        spellings=(
            lambda mu, sigma: {"nu": mu * (1 - mu) / sigma**2 - 1},
            lambda mu, nu: {"alpha": mu * nu, "beta": (1 - mu) * nu},
        ),
    ),
    Family(
        "Kumaraswamy",
        lambda x, a, b: log(a * b) + xlogy(a - 1, x) + xlog1py(b - 1, -(x**a)),
        logsf=lambda x, a, b: b * log1p(-(x**a)),
        support=UNIT,
        positive="a b",
    ),
    Family(
        "LogitNormal",
        lambda x, mu, sigma: normal(_logit(x), mu, sigma) - log(x) - log1p(-x),
        lambda x, mu, sigma: log_ndtr((_logit(x) - mu) / sigma),
        lambda x, mu, sigma: log_ndtr((mu - _logit(x)) / sigma),
        Support(0, 1, closed=False),
        positive="sigma",
        **_LOCATED,
    ),
    Family(
        "VonMises",
        lambda x, mu, kappa: kappa * (cos(x - mu) - 1) - _LOG_2 - _LOG_PI - log_scaled_bessel(kappa),
        support=Support(-math.pi, math.pi),
        positive="kappa",
        defaults={"mu": 0.0, "kappa": 1.0},
    ),
    Family(
        "Interpolated",
        _interpolated,
        support=Support(lambda x_points: x_points[..., 0], lambda x_points: x_points[..., -1]),
        axes={"x_points": 1, "pdf_points": 1},
    ),
)
