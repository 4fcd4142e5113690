"""PyMC's discrete distributions, and their ordinal, truncated, censored, zero-inflated and hurdle forms.

`tails` lie where a probability is below the rounding of 1, and `far_tails` where it underflows.
"""

import numpy as np
import scipy

from conformance._pymc.distribution_cases import cases_of
from conformance._pymc.laws.forms import censored, hurdle, zero_inflated
from conformance._pymc.laws.table import (
    Distribution,
    at,
    chance,
    data,
    ordered,
    positive,
    real,
    weights,
)

COUNTS, NEGATIVE, CLASSES, NO_CLASS = at(0, 2, 3, 7), at(-3, -1, 2), at(0, 1, 2, 3), at(-1, 4, 2)


def ordinal(name, like):
    """`like` is the latent variable."""
    return Distribution(
        name,
        {"eta": real(0.4), "cutpoints": ordered([-1.0, 0.2, 1.7])},
        {
            "ordinary": CLASSES,
            "high": at(eta=12.0),
            "low": at(eta=-6.0),
            "far_high": at(eta=45.0),
            "far_low": at(eta=-45.0),
            "far_and_fitting": at(3, eta=45.0),
            "outside": NO_CLASS,
        },
        draw=lambda rng, size, eta, cutpoints: np.searchsorted(
            cutpoints, like().rvs(eta, size=size, random_state=rng)
        ),
    )


POISSON = Distribution(
    "Poisson",
    {"mu": positive(3.2)},
    {
        "ordinary": COUNTS,
        "large": at(1900, 1990, 2010, 2150, mu=2000.0),
        "small": at(0, 0, 1, 2, mu=0.01),
        "tails": at(0, 8, 140, 200, mu=60.0),
        "far_tails": at(0, 30, 3000, mu=900.0),
        "outside": NEGATIVE,
    },
    has="logcdf",
    like=lambda mu: scipy.stats.poisson(mu),
)
BINOMIAL = Distribution(
    "Binomial",
    {"n": data(9), "p": chance(0.35)},
    {
        "ordinary": at(0, 2, 5, 9),
        "large": at(660, 700, 710, 750, n=2000),
        "rare": at(0, 0, 1, 3, n=2000, p=1e-4),
        "nearly_certain": at(9, 9, 8, 0, p=1 - 1e-6),
        "saturated": at(unconstrained={"p": 45.0}),
        "far_tails": at(0, 5, 1500, n=2000),
        "outside": at(-1, 10, 2),
    },
    has="logcdf",
    like=lambda n, p: scipy.stats.binom(n, p),
)
NEGATIVE_BINOMIAL = Distribution(
    "NegativeBinomial",
    {"mu": positive(3.2), "alpha": positive(1.7)},
    {
        "ordinary": COUNTS,
        "overdispersed": at(0, 1, 40, 900, mu=50.0, alpha=0.1),
        "nearly_poisson": at(alpha=1e4),
        "tails": at(0, 3, 120, 600),
        "far_tails": at(0, 10, 2500, mu=2000.0, alpha=900.0),
        "outside": NEGATIVE,
    },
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
        {
            "ordinary": at(0, 1, 1, 0),
            "rare": at(p=0.002),
            "tails": at(p=1e-30),
            "nearly_certain": at(p=1 - 1e-6),
            "saturated": at(unconstrained={"p": 45.0}),
            "outside": at(-1, 2, 1),
        },
        has="logcdf icdf",
        like=lambda p: scipy.stats.bernoulli(p),
    ),
    Distribution(
        "BetaBinomial",
        {"n": data(9), "alpha": positive(0.7), "beta": positive(2.5)},
        {
            "ordinary": at(2, 0, 5, 9),
            "large": at(20, 700, 800, 1999, n=2000, alpha=400.0, beta=600.0),
            "outside": at(-1, 10, 2),
        },
        has="logcdf",
        scalar_logcdf=True,
        like=lambda n, alpha, beta: scipy.stats.betabinom(n, alpha, beta),
    ),
    Distribution(
        "Geometric",
        {"p": chance(0.35)},
        {
            "ordinary": at(1, 2, 3, 7),
            "rare": at(1, 900, 10**5, 10**7, p=1e-5),
            "tails": at(120, 3000),
            "outside": at(-3, 0, 2),
        },
        has="logcdf icdf",
        like=lambda p: scipy.stats.geom(p),
    ),
    Distribution(
        "DiscreteWeibull",
        {"q": chance(0.8), "beta": positive(1.3)},
        {
            "ordinary": at(1, 2, 3, 7),
            "zero": at(0, 2),
            "tails": at(60, 200),
            "far_tails": at(600, 2000),
            "outside": NEGATIVE,
        },
        has="logcdf",
        draw=lambda rng, size, q, beta: np.floor(rng.weibull(beta, size) / (-np.log(q)) ** (1 / beta)),
    ),
    Distribution(
        "HyperGeometric",
        {"N": data(30), "k": data(12), "n": data(9)},
        {
            "ordinary": at(3, 0, 5, 9),
            "large": at(20, 390, 400, 900, N=5000, k=2000, n=1000),
            "outside": at(-1, 10, 2),
        },
        has="logcdf",
        scalar_logcdf=True,
        like=lambda N, k, n: scipy.stats.hypergeom(N, k, n),
    ),
    Distribution(
        "DiscreteUniform",
        {"lower": data(-2), "upper": data(8)},
        {"ordinary": at(-2, 0, 3, 8), "one_value": at(4, lower=4, upper=4), "outside": at(-3, 9, 2)},
        has="logcdf icdf",
        like=lambda lower, upper: scipy.stats.randint(lower, upper + 1),
    ),
    Distribution(
        "Categorical",
        {"p": weights([0.1, 0.2, 0.45, 0.25])},
        {"ordinary": CLASSES, "tails": at(p=[1e-30, 0.3, 0.7, 1e-200]), "outside": NO_CLASS},
        has="logcdf",
        draw=lambda rng, size, p: rng.choice(4, size, p=p),
    ),
    ordinal("OrderedLogistic", lambda: scipy.stats.logistic),
    ordinal("OrderedProbit", lambda: scipy.stats.norm),
    Distribution(
        "DiracDelta",
        {"c": data(3)},
        {"ordinary": at(3, 3), "outside": at(2, 3)},
        has="logcdf",
    ),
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
    zero_inflated(NEGATIVE_BINOMIAL, WITH_ZEROS),
    zero_inflated(BINOMIAL, {"ordinary": at(0, 2, 0, 9), "only_zeros": at(0), "outside": at(-1, 10, 2)}),
    hurdle(POISSON, WITH_ZEROS),
    hurdle(NEGATIVE_BINOMIAL, WITH_ZEROS),
    censored(
        POISSON,
        "Censored(Poisson)",
        {
            "ordinary": at(1, 2, 3, 6),
            "wide": at(0, 2, 3, 7, lower=0, upper=1000),
            "tails": at(1, 2, 30, upper=30),
            "outlier": at(1, 2, 30, upper=1000),
            "outside": at(0, 7, 2),
        },
        lower=1,
        upper=6,
    ),
)
