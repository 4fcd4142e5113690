"""PyMC's multivariate distributions, its time series, and a Gaussian process."""

from itertools import pairwise

import numpy as np
import pytensor.tensor as pt
import scipy
from mpmath import det, exp, fprod, fsum, inf, inverse, log, loggamma, matrix, mpf, npdf, pi, sqrt

from conformance._catalog.distribution_cases import cases_of
from conformance._distributions.exact import softmax
from conformance._distributions.table import (
    Distribution,
    Transformed,
    at,
    data,
    positive,
    real,
    weights,
)

VECTORS, FAR = at([0.3, -1.2, 2.5], [1.1, 0.4, -0.6]), at([60.0, -900.0, 2.5], [-3000.0, 0.4, 55.0])
# A covariance by its Cholesky factor: the diagonal, and what lies below it.
FACTOR = {"diagonal": positive([1.3, 0.8, 2.0]), "below": real([0.5, -0.7, 0.4])}
CORRELATED = {"diagonal": [1.3, 0.02, 0.05], "below": [1.2, -0.7, 0.4]}
SERIES = at([0.3, -0.4, 0.9, 1.6, 0.8, -0.2, 0.1], [-1.1, -0.6, 0.2, -0.9, 1.4, 2.0, 1.2])
JUMPS = at([0.3, -0.4, 90.0, 1.6, 0.8, -700.0, 0.1], [0.0] * 7)
TIMES = [0.0, 0.4, 0.5, 1.3, 2.0, 2.2, 3.5]


def factor(diagonal, below):
    return np.array([[diagonal[0], 0, 0], [below[0], diagonal[1], 0], [below[1], below[2], diagonal[2]]])


def symbolic_factor(diagonal, below):
    return pt.diag(diagonal)[np.tril_indices(3, -1)].set(below)


def covariance(diagonal, below):
    return (lower := factor(diagonal, below)) @ lower.T


def distance_and_determinant(delta, cov):
    cov, delta = matrix(cov.tolist()), matrix(list(delta))
    return (delta.T * inverse(cov) * delta)[0], det(cov)


def normal_logp(delta, cov):
    squared, determinant = distance_and_determinant(delta, cov)
    return -(squared + log(determinant) + len(delta) * log(2 * pi)) / 2


def normal_draws(rng, size, mu, cov):
    return scipy.stats.multivariate_normal(mu, cov).rvs(size, rng)


def dirichlet_logp(x, a):
    if min(x) < 0 or abs(sum(x) - 1) > 1e-9:
        return -inf
    return loggamma(sum(a)) + fsum((k - 1) * log(p) - loggamma(k) for p, k in zip(x, a, strict=True))


def on_the_simplex(logp):
    def of_free(free, **parameters):
        x = softmax(np.array([*free, -sum(free)]))
        return logp(x, **parameters) + log(fprod(x))

    return Transformed([-1.1, 0.4], of_free)


def counts_logp(x, n, term):
    if min(x) < 0 or sum(x) != n:
        return -inf
    return loggamma(n + 1) + fsum(term(k, count) - loggamma(count + 1) for k, count in enumerate(x))


def lkj_logp(determinant, eta):
    """Of a correlation matrix of 3 rows, as a density of its three correlations."""
    volume = 1.5 * log(pi) + loggamma(eta) + loggamma(eta + 0.5) - 2 * loggamma(eta + 1)
    return (eta - 1) * log(determinant) - volume


def lkj_factor_draws(rng, size, eta):
    """By the onion method: the squared length of a row's part below the diagonal has a Beta distribution."""
    lower = np.zeros((*size, 3, 3))
    lower[..., 0, 0] = 1
    for row in (1, 2):
        share, direction = rng.beta(row / 2, eta + (2 - row) / 2, size), rng.normal(size=(*size, row))
        lower[..., row, :row] = (
            np.sqrt(share)[..., None] * direction / np.linalg.norm(direction, axis=-1, keepdims=True)
        )
        lower[..., row, row] = np.sqrt(1 - share)
    return lower


def packed_logp(x, lam, eta=2):
    """Exponential standard deviations and LKJ correlations, as a density of the covariance's factor."""
    diagonal, rows = x[[0, 2, 5]], (x[:1], x[1:3], x[3:])
    sds = [sqrt(fsum(row**2)) for row in rows]
    jacobian = diagonal[0] ** 3 * diagonal[1] ** 2 * diagonal[2] / fprod(sds) ** 3
    of_sds = fsum(log(lam) - lam * sd for sd in sds)
    return lkj_logp((fprod(diagonal) / fprod(sds)) ** 2, mpf(eta)) + of_sds + log(jacobian)


def with_positive_diagonal(free):
    return np.array([exp(x) if n in (0, 2, 5) else x for n, x in enumerate(free)])


def packed_draws(rng, size, lam):
    lower = lkj_factor_draws(rng, size, 2) * rng.exponential(1 / lam, (*size, 3, 1))
    return lower[..., *np.tril_indices(3)]


def walk(rng, size, first, step):
    values = [first]
    for _ in range(7 - 1):
        values.append(step(values, rng.normal(size=size)))
    return np.stack(values, axis=-1)


def markov_logp(x, mean, sd):
    """After a standard normal start."""
    return log(npdf(x[0])) + fsum(log(npdf(after, mean(before), sd)) for before, after in pairwise(x))


def ar_logp(x, rho, sigma):
    means = (rho[0] + rho[1] * x[t - 1] + rho[2] * x[t - 2] for t in range(2, len(x)))
    return log(npdf(x[0]) * npdf(x[1]) * fprod(npdf(v, m, sigma) for v, m in zip(x[2:], means, strict=True)))


def ar_draws(rng, size, rho, sigma):
    def step(x, noise):
        return noise if len(x) < 2 else rho[0] + rho[1] * x[-1] + rho[2] * x[-2] + sigma * noise

    return walk(rng, size, rng.normal(size=size), step)


def matern(eta, ls, sigma):
    """With the two constants that PyMC adds, below the root and to the diagonal."""

    def kernel(s, t):
        r = sqrt(5 * (((mpf(s) - t) / ls) ** 2 + 1e-12))
        return eta**2 * (1 + r + r**2 / 3) * exp(-r) + (sigma**2 + 1e-6) * (s == t)

    return np.array([[kernel(s, t) for t in TIMES] for s in TIMES])


def marginal_process(pymc, shape, eta, ls, sigma):
    with pymc.Model(model=None):
        process = pymc.gp.Marginal(cov_func=eta**2 * pymc.gp.cov.Matern52(1, ls=ls))
        observed = process.marginal_likelihood("y", np.array(TIMES)[:, None], np.zeros(7), sigma=sigma)
    return pymc.distributions.shape_utils.change_dist_size(observed, shape[:-1])


def of_arrays(name, parameters, logp, samples, free="value", **rest):
    return Distribution(name, parameters, logp, samples, None, free=free, **rest)


MEAN = {"mu": real([0.7, -0.2, 1.5])}
SHARES = {
    "ordinary": at([0.2, 0.5, 0.3], [0.7, 0.05, 0.25]),
    "corners": at([1e-30, 0.4, 0.6], [1 - 2e-7, 1e-7, 1e-7]),
}
FAR_SHARES = {"far_unconstrained": at(unconstrained={"free": [-12.0, 9.0]})}
OFF_THE_SIMPLEX = {"outside": at([-0.1, 0.5, 0.6], [0.2, 0.5, 0.3])}
TALLIES = {
    "ordinary": at([2, 3, 4], [0, 9, 0]),
    "large": at([390, 1010, 600], [0, 1, 1999], n=2000),
    "outside": at([2, 3, 5], [-1, 6, 4]),
}
PACKED = [0.2, 0.5, -0.3, -0.7, 0.4, 0.6]

MULTIVARIATE = cases_of(
    of_arrays(
        "MvNormal",
        MEAN | FACTOR,
        lambda x, mu, **scale: normal_logp(x - mu, covariance(**scale)),
        {"ordinary": VECTORS, "far_tails": FAR, "correlated": at(**CORRELATED)},
        draw=lambda rng, size, mu, **scale: normal_draws(rng, size, mu, covariance(**scale)),
        make=lambda pymc, shape, mu, **scale: pymc.MvNormal.dist(
            mu, chol=symbolic_factor(**scale), shape=shape
        ),
    ),
    of_arrays(
        "Dirichlet",
        {"a": positive([0.8, 2.5, 4.0])},
        dirichlet_logp,
        {
            **SHARES,
            "sparse": at(a=[0.2, 0.1, 0.3]),
            "concentrated": at(a=[200.0, 500.0, 300.0]),
            **FAR_SHARES,
            **OFF_THE_SIMPLEX,
        },
        on_the_simplex(dirichlet_logp),
        like=lambda a: scipy.stats.dirichlet(a),
    ),
    of_arrays(
        "Multinomial",
        {"n": data(9), "p": weights([0.2, 0.5, 0.3])},
        lambda x, n, p: counts_logp(x, n, lambda k, count: count * log(p[k])),
        {**TALLIES, "tails": at(p=[1e-30, 1.0, 1e-200])},
        None,
        like=lambda n, p: scipy.stats.multinomial(n, p),
    ),
    of_arrays(
        "LKJCholeskyCov",
        {"lam": positive(1.4)},
        packed_logp,
        {
            "ordinary": at([1.3, 0.5, 0.8, -0.7, 0.4, 2.0]),
            "correlated": at([1.3, 1.2, 0.02, -0.7, 0.4, 0.05]),
        },
        Transformed(
            PACKED,
            lambda free, lam: packed_logp(with_positive_diagonal(free), lam) + free[0] + free[2] + free[5],
        ),
        draw=packed_draws,
        make=lambda pymc, shape, lam: pymc.LKJCholeskyCov.dist(
            2, 3, pymc.Exponential.dist(lam), compute_corr=False, shape=shape
        ),
        unbatched=True,
    ),
)

PROCESSES = cases_of(
    of_arrays(
        "GaussianRandomWalk",
        {"mu": real(0.3), "sigma": positive(1.3)},
        lambda x, mu, sigma: markov_logp(x, lambda before: before + mu, sigma),
        {"ordinary": SERIES, "jumps": JUMPS},
        draw=lambda rng, size, mu, sigma: walk(
            rng, size, rng.normal(size=size), lambda x, noise: x[-1] + mu + sigma * noise
        ),
        make=lambda pymc, shape, **rest: pymc.GaussianRandomWalk.dist(
            **rest, init_dist=pymc.Normal.dist(), shape=shape
        ),
    ),
    of_arrays(
        "AR",
        {"rho": real([0.3, 0.7, -0.4]), "sigma": positive(1.3)},
        ar_logp,
        {"ordinary": SERIES, "jumps": JUMPS, "explosive": at(rho=[0.0, 1.5, 0.3])},
        draw=ar_draws,
        make=lambda pymc, shape, **rest: pymc.AR.dist(
            **rest, constant=True, init_dist=pymc.Normal.dist(shape=2), shape=shape
        ),
    ),
    of_arrays(
        "gp.Marginal(Matern52)",
        {"eta": positive(1.4), "ls": positive(0.9), "sigma": positive(0.4)},
        lambda x, **rest: normal_logp(x, matern(**rest)),
        {
            "ordinary": at(SERIES.values[0]),
            "long_scale": at(ls=30.0),
            "short_scale": at(ls=0.02),
            "little_noise": at(sigma=0.01),
            "jumps": at(JUMPS.values[0]),
        },
        draw=lambda rng, size, **rest: normal_draws(rng, size, None, matern(**rest).astype(float)),
        make=marginal_process,
    ),
)
