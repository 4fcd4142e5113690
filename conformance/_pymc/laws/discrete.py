"""The families of counts and classes, under PyMC's names for them and for their parameters."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from conformance._pymc.laws.law import FROM_ZERO, Family, Support
from conformance._pymc.laws.numbers import (
    Function,
    beta_below,
    floor,
    gamma_above,
    gamma_below,
    log,
    log1p,
    log_beta,
    log_ndtr,
    log_sigmoid,
    logdiffexp,
    loggamma,
    rounded,
    sigmoid,
    softmax,
    xlog1py,
    xlogy,
)

_Counts = partial(Family, is_discrete=True)
_BY_LOGIT = (lambda logit_p: {"p": sigmoid(logit_p)},)


def log_choose(n: Any, k: Any) -> Any:
    return -log(n + 1) - log_beta(n - k + 1, k + 1)


def sums_to_one(p: Any) -> Any:
    return abs(p.sum(-1) - 1) <= 1.001e-5


def _chosen(values: Any, x: Any) -> Any:
    """Along the last axis."""
    batch = np.broadcast_shapes(values.shape[:-1], np.shape(x))
    index = np.broadcast_to(rounded(x).astype(int), batch)[..., None]
    return np.take_along_axis(np.broadcast_to(values, batch + values.shape[-1:]), index, -1)[..., 0]


def log_chances_of_classes(below: Function, eta: Any, cutpoints: Any, sigma: Any = 1) -> Any:
    """`below` is the log-cdf of a symmetric latent variable. Each chance is taken from the nearer tail."""
    inner = (cutpoints - np.asarray(eta)[..., None]) / np.asarray(sigma)[..., None]
    end = np.full((*inner.shape[:-1], 1), math.inf)
    low, high = np.concatenate([-end, inner], -1), np.concatenate([inner, end], -1)
    return np.where(low > 0, logdiffexp(below(-low), below(-high)), logdiffexp(below(high), below(low)))


def are_ordered(cutpoints: Any) -> Any:
    return np.asarray(np.diff(cutpoints) >= 0).all(-1)


_ORDERED_LOGISTIC = _Counts(
    "OrderedLogistic",
    lambda x, eta, cutpoints: _chosen(log_chances_of_classes(log_sigmoid, eta, cutpoints), x),
    support=Support(0, lambda cutpoints: cutpoints.shape[-1]),
    valid=are_ordered,
    axes={"cutpoints": 1},
)

FAMILIES = (
    _Counts(
        "Poisson",
        lambda x, mu: xlogy(x, mu) - mu - loggamma(x + 1),
        lambda x, mu: log(gamma_above(x + 1, mu)),
        lambda x, mu: log(gamma_below(x + 1, mu)),
        FROM_ZERO,
        valid=lambda mu: mu >= 0,
    ),
    _Counts(
        "Binomial",
        lambda x, n, p: log_choose(n, x) + xlogy(x, p) + xlog1py(n - x, -p),
        lambda x, n, p: log(beta_below(n - x, x + 1, 1 - p)),
        lambda x, n, p: log(beta_below(x + 1, n - x, p)),
        Support(0, "n"),
        chances="p",
        valid=lambda n: n >= 0,
        spellings=_BY_LOGIT,
    ),
    _Counts(
        "NegativeBinomial",
        lambda x, mu, alpha: (
            xlogy(x, mu / (mu + alpha)) - alpha * log1p(mu / alpha) - log(x + alpha) - log_beta(alpha, x + 1)
        ),
        lambda x, mu, alpha: log(beta_below(alpha, x + 1, alpha / (mu + alpha))),
        lambda x, mu, alpha: log(beta_below(x + 1, alpha, mu / (mu + alpha))),
        FROM_ZERO,
        positive="alpha",
        valid=lambda mu: mu >= 0,
        spellings=(lambda n: {"alpha": n}, lambda alpha, p: {"mu": alpha * (1 - p) / p}),
    ),
    _Counts(
        "Bernoulli",
        lambda x, p: xlogy(x, p) + xlog1py(1 - x, -p),
        support=Support(0, 1),
        chances="p",
        spellings=_BY_LOGIT,
    ),
    _Counts(
        "BetaBinomial",
        lambda x, n, alpha, beta: (
            log_choose(n, x) + log_beta(x + alpha, n - x + beta) - log_beta(alpha, beta)
        ),
        support=Support(0, "n"),
        positive="alpha beta",
        valid=lambda n: n >= 0,
    ),
    _Counts(
        "Geometric",
        lambda x, p: log(p) + xlog1py(x - 1, -p),
        logsf=lambda x, p: x * log1p(-p),
        support=Support(1),
        chances="p",
    ),
    _Counts(
        "DiscreteWeibull",
        lambda x, q, beta: logdiffexp(x**beta * log(q), (x + 1) ** beta * log(q)),
        logsf=lambda x, q, beta: (x + 1) ** beta * log(q),
        support=FROM_ZERO,
        positive="beta",
        valid=lambda q: (q > 0) & (q < 1),
    ),
    _Counts(
        "HyperGeometric",
        lambda x, N, k, n: log_choose(k, x) + log_choose(N - k, n - x) - log_choose(N, n),
        support=Support(lambda N, k, n: np.maximum(0, n - N + k), lambda k, n: np.minimum(k, n)),
        spellings=(lambda good, bad: {"N": good + bad, "k": good},),
    ),
    _Counts(
        "DiscreteUniform",
        lambda x, lower, upper: -log(floor(upper) - floor(lower) + 1),
        lambda x, lower, upper: log((x - floor(lower) + 1) / (floor(upper) - floor(lower) + 1)),
        support=Support(lambda lower: floor(lower), lambda upper: floor(upper)),
        valid=lambda lower, upper: lower <= upper,
    ),
    _Counts(
        "Categorical",
        lambda x, p: log(_chosen(p, x)),
        support=Support(0, lambda p: p.shape[-1] - 1),
        chances="p",
        valid=sums_to_one,
        spellings=(lambda logit_p: {"p": softmax(logit_p)},),
        axes={"p": 1, "logit_p": 1},
    ),
    _ORDERED_LOGISTIC,
    replace(
        _ORDERED_LOGISTIC,
        name="OrderedProbit",
        logpdf=lambda x, eta, cutpoints, sigma: _chosen(
            log_chances_of_classes(log_ndtr, eta, cutpoints, sigma), x
        ),
        positive="sigma",
        defaults={"sigma": 1.0},
    ),
)
