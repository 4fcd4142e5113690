"""PyMC's discrete distributions, and their ordinal, truncated, censored, zero-inflated and hurdle forms.

`tails` lie where a probability is below the rounding of 1, and `far_tails` where it underflows.
"""

from itertools import pairwise

import numpy as np
import scipy
from mpmath import betainc, binomial, gammainc, inf, log, loggamma

from conformance._sources.distributions.cases import cases_of
from conformance._sources.distributions.exact import sigmoid
from conformance._sources.distributions.forms import hurdle, zero_inflated
from conformance._sources.distributions.table import (
    FROM_ZERO,
    Distribution,
    Support,
    at,
    chance,
    data,
    ordered,
    positive,
    real,
    weights,
)

COUNTS, NEGATIVE, CLASSES, NO_CLASS = at(0, 2, 3, 7), at(-3, -1, 2), at(0, 1, 2, 3), at(-1, 4, 2)


def negative_binomial_logp(x, mu, alpha):
    return log(binomial(x + alpha - 1, x)) + alpha * log(alpha / (mu + alpha)) + x * log(mu / (mu + alpha))


def ordinal(name, cdf, like):
    """`cdf` is that of a symmetric latent variable."""

    def logp(x, eta, cutpoints):
        low, high = (cut - eta for cut in list(pairwise([-inf, *cutpoints, inf]))[x])
        return log(cdf(-low) - cdf(-high) if low > 0 else cdf(high) - cdf(low))

    return Distribution(
        name,
        {"eta": real(0.4), "cutpoints": ordered([-1.0, 0.2, 1.7])},
        logp,
        {
            "ordinary": CLASSES,
            "high": at(eta=12.0),
            "low": at(eta=-6.0),
            "far_high": at(eta=45.0),
            "far_low": at(eta=-45.0),
            "far_and_fitting": at(3, eta=45.0),
            "outside": NO_CLASS,
        },
        Support(0, 3),
        draw=lambda rng, size, eta, cutpoints: np.searchsorted(
            cutpoints, like().rvs(eta, size=size, random_state=rng)
        ),
    )


POISSON = Distribution(
    "Poisson",
    {"mu": positive(3.2)},
    lambda x, mu: x * log(mu) - mu - loggamma(x + 1),
    {
        "ordinary": COUNTS,
        "large": at(1900, 1990, 2010, 2150, mu=2000.0),
        "small": at(0, 0, 1, 2, mu=0.01),
        "tails": at(0, 8, 140, 200, mu=60.0),
        "far_tails": at(0, 30, 3000, mu=900.0),
        "outside": NEGATIVE,
    },
    FROM_ZERO,
    cdf=lambda x, mu: gammainc(x + 1, mu, inf, regularized=True),
    has="logcdf",
    like=lambda mu: scipy.stats.poisson(mu),
)
BINOMIAL = Distribution(
    "Binomial",
    {"n": data(9), "p": chance(0.35)},
    lambda x, n, p: log(binomial(n, x)) + x * log(p) + (n - x) * log(1 - p),
    {
        "ordinary": at(0, 2, 5, 9),
        "large": at(660, 700, 710, 750, n=2000),
        "rare": at(0, 0, 1, 3, n=2000, p=1e-4),
        "nearly_certain": at(9, 9, 8, 0, p=1 - 1e-6),
        "saturated": at(unconstrained={"p": 45.0}),
        "far_tails": at(0, 5, 1500, n=2000),
        "outside": at(-1, 10, 2),
    },
    Support(0, "n"),
    cdf=lambda x, n, p: betainc(n - x, x + 1, 0, 1 - p, regularized=True),
    has="logcdf",
    like=lambda n, p: scipy.stats.binom(n, p),
)
NEGATIVE_BINOMIAL = Distribution(
    "NegativeBinomial",
    {"mu": positive(3.2), "alpha": positive(1.7)},
    negative_binomial_logp,
    {
        "ordinary": COUNTS,
        "overdispersed": at(0, 1, 40, 900, mu=50.0, alpha=0.1),
        "nearly_poisson": at(alpha=1e4),
        "tails": at(0, 3, 120, 600),
        "far_tails": at(0, 10, 2500, mu=2000.0, alpha=900.0),
        "outside": NEGATIVE,
    },
    FROM_ZERO,
    cdf=lambda x, mu, alpha: betainc(alpha, x + 1, 0, alpha / (mu + alpha), regularized=True),
    has="logcdf",
    like=lambda mu, alpha: scipy.stats.nbinom(alpha, alpha / (mu + alpha)),
)

PLAIN = cases_of(
    POISSON,
    BINOMIAL,
    NEGATIVE_BINOMIAL,
    Distribution(
        "Bernoulli",
        {"p": chance(0.35)},
        lambda x, p: log(p if x else 1 - p),
        {
            "ordinary": at(0, 1, 1, 0),
            "rare": at(p=0.002),
            "tails": at(p=1e-30),
            "nearly_certain": at(p=1 - 1e-6),
            "saturated": at(unconstrained={"p": 45.0}),
            "outside": at(-1, 2, 1),
        },
        Support(0, 1),
        has="logcdf icdf",
        like=lambda p: scipy.stats.bernoulli(p),
    ),
    Distribution(
        "Categorical",
        {"p": weights([0.1, 0.2, 0.45, 0.25])},
        lambda x, p: log(p[x]),
        {"ordinary": CLASSES, "tails": at(p=[1e-30, 0.3, 0.7, 1e-200]), "outside": NO_CLASS},
        Support(0, 3),
        has="logcdf",
        draw=lambda rng, size, p: rng.choice(4, size, p=p),
    ),
    ordinal("OrderedLogistic", sigmoid, lambda: scipy.stats.logistic),
)

WITH_ZEROS = {
    "ordinary": at(0, 2, 0, 7),
    "small": at(0, 0, 1, 2, mu=0.3),
    "large": at(0, 870, 900, 0, mu=900.0),
    "tails": at(0, 120, 600),
    "only_zeros": at(0),
    "outside": NEGATIVE,
}
FORMS = cases_of(
    zero_inflated(POISSON, WITH_ZEROS, has="logcdf"),
    hurdle(POISSON, WITH_ZEROS),
)
