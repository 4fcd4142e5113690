"""PyMC's multivariate distributions, its time series, and a Gaussian process."""

import numpy as np
import pytensor.tensor as pt
import scipy
from mpmath import mpf

from conformance._pymc.distribution_cases import cases_of
from conformance._pymc.laws.composed import KroneckerNormal, LKJCholeskyCov
from conformance._pymc.laws.multivariate import zero_sum_normal
from conformance._pymc.laws.named import law_named
from conformance._pymc.laws.numbers import exp, log, softmax, sqrt
from conformance._pymc.laws.series import AR, GARCH11, EulerMaruyama, RandomWalk
from conformance._pymc.laws.table import (
    Distribution,
    Transformed,
    at,
    chance,
    data,
    ordered,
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


def normal_draws(rng, size, mu, cov):
    return scipy.stats.multivariate_normal(mu, cov).rvs(size, rng)


def on_the_simplex(free, law):
    x = softmax(np.array([*free, -sum(free)]))
    return law.logpdf(x) + log(x).sum()


def as_correlations(free, law):
    """Each row of the factor is 1 and some of `free`, scaled to a length of 1."""
    rows = np.array([[1, 0, 0], [free[2], 1, 0], [free[1], free[0], 1]], object)
    lower = rows / sqrt((rows**2).sum(axis=1, keepdims=True))
    return law.logpdf(lower) + 3 * log(lower[1, 1]) + 4 * log(lower[2, 2])


def as_covariance(free, law):
    lower = np.zeros((3, 3), object)
    lower[np.tril_indices(3)] = with_positive_diagonal(free)
    return law.logpdf(lower @ lower.T) + 4 * free[0] + 3 * free[2] + 2 * free[5]


def garch_draws(rng, size, omega, alpha_1, beta_1, initial_vol):
    variances = [np.full(size, initial_vol**2)]

    def step(x, noise):
        variances.append(omega + alpha_1 * x[-1] ** 2 + beta_1 * variances[-1])
        return np.sqrt(variances[-1]) * noise

    return walk(rng, size, initial_vol * rng.normal(size=size), step)


def stick_draws(rng, size, alpha):
    first, second = rng.beta(1, alpha, (2, *size))
    return np.stack([first, (1 - first) * second, (1 - first) * (1 - second)], axis=-1)


def zero_sum_draws(rng, size, sigma):
    return (draws := rng.normal(0, sigma, (*size, 3))) - draws.mean(axis=-1, keepdims=True)


def vector_walk(name, step, **parameters):
    """Of three dimensions, from a standard normal start."""
    return Distribution(
        name,
        parameters | MEAN | FACTOR,
        {"ordinary": at(VECTORS.values), "jumps": at(FAR.values)},
        law=lambda diagonal, below, **rest: RandomWalk(
            law_named("MvNormal", cov=np.eye(3)), law_named(step, chol=factor(diagonal, below), **rest)
        ),
        make=lambda pymc, shape, diagonal, below, **rest: getattr(pymc, name).dist(
            **rest,
            chol=symbolic_factor(diagonal, below),
            init_dist=pymc.MvNormal.dist(np.zeros(3), np.eye(3)),
            shape=shape,
        ),
        free="value",
    )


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


def with_positive_diagonal(free):
    return np.array([exp(x)[()] if n in (0, 2, 5) else x for n, x in enumerate(free)])


def packed_draws(rng, size, lam):
    lower = lkj_factor_draws(rng, size, 2) * rng.exponential(1 / lam, (*size, 3, 1))
    return lower[..., *np.tril_indices(3)]


def walk(rng, size, first, step):
    values = [first]
    for _ in range(7 - 1):
        values.append(step(values, rng.normal(size=size)))
    return np.stack(values, axis=-1)


def ar_draws(rng, size, rho, sigma):
    def step(x, noise):
        return noise if len(x) < 2 else rho[0] + rho[1] * x[-1] + rho[2] * x[-2] + sigma * noise

    return walk(rng, size, rng.normal(size=size), step)


def matern(eta, ls, sigma):
    """With the two constants that PyMC adds, below the root and to the diagonal."""

    def kernel(s, t):
        r = sqrt(5 * (((mpf(s) - t) / ls) ** 2 + 1e-12))
        return eta**2 * (1 + r + r**2 / 3) * exp(-r) + (sigma**2 + 1e-6) * (s == t)

    return np.array([[np.asarray(kernel(s, t))[()] for t in TIMES] for s in TIMES])


def marginal_process(pymc, shape, eta, ls, sigma):
    with pymc.Model(model=None):
        process = pymc.gp.Marginal(cov_func=eta**2 * pymc.gp.cov.Matern52(1, ls=ls))
        observed = process.marginal_likelihood("y", np.array(TIMES)[:, None], np.zeros(7), sigma=sigma)
    return pymc.distributions.shape_utils.change_dist_size(observed, shape[:-1])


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

STANDARD = law_named("Normal")
PATH = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]])
SQUARE = np.array([[1.5, 0.4], [0.4, 0.8]])
COVARIANCES = at([[1.7, 0.6, -0.9], [0.6, 0.9, 0.0], [-0.9, 0.0, 4.6]])
SIMPLEX = Transformed([-1.1, 0.4], on_the_simplex)

MULTIVARIATE = cases_of(
    Distribution(
        "MvNormal",
        MEAN | FACTOR,
        {"ordinary": VECTORS, "far_tails": FAR, "correlated": at(**CORRELATED)},
        law=lambda mu, **scale: law_named("MvNormal", mu=mu, chol=factor(**scale)),
        draw=lambda rng, size, mu, **scale: normal_draws(rng, size, mu, covariance(**scale)),
        make=lambda pymc, shape, mu, **scale: pymc.MvNormal.dist(
            mu, chol=symbolic_factor(**scale), shape=shape
        ),
        free="value",
    ),
    Distribution(
        "MvStudentT",
        {"nu": positive(4.5)} | MEAN | FACTOR,
        {"ordinary": VECTORS, "far_tails": FAR},
        law=lambda nu, mu, **scale: law_named("MvStudentT", nu=nu, mu=mu, chol=factor(**scale)),
        draw=lambda rng, size, nu, mu, **scale: scipy.stats.multivariate_t(mu, covariance(**scale), nu).rvs(
            size, rng
        ),
        make=lambda pymc, shape, nu, mu, **scale: pymc.MvStudentT.dist(
            nu, mu=mu, chol=symbolic_factor(**scale), shape=shape
        ),
        free="value",
    ),
    Distribution(
        "MatrixNormal",
        MEAN | FACTOR,
        {"ordinary": at(VECTORS.values), "far_tails": at(FAR.values)},
        law=lambda mu, **scale: law_named(
            "MatrixNormal", mu=mu[None], rowcov=SQUARE, colchol=factor(**scale)
        ),
        draw=lambda rng, size, mu, **scale: (
            mu + np.linalg.cholesky(SQUARE) @ rng.normal(size=(*size, 2, 3)) @ factor(**scale).T
        ),
        make=lambda pymc, shape, mu, **scale: pymc.MatrixNormal.dist(
            mu, rowcov=SQUARE, colchol=symbolic_factor(**scale), shape=shape
        ),
        free="value",
    ),
    Distribution(
        "KroneckerNormal",
        {"sigma": positive(0.4)} | FACTOR,
        {"ordinary": at(np.ravel(VECTORS.values)), "far_tails": at(np.ravel(FAR.values))},
        law=lambda sigma, **scale: KroneckerNormal(np.zeros(6), sigma, (SQUARE, covariance(**scale))),
        draw=lambda rng, size, sigma, **scale: normal_draws(
            rng, size, None, np.kron(SQUARE, covariance(**scale)) + sigma**2 * np.eye(6)
        ),
        make=lambda pymc, shape, sigma, **scale: pymc.KroneckerNormal.dist(
            np.zeros(6),
            chols=[pt.constant(np.linalg.cholesky(SQUARE)), symbolic_factor(**scale)],
            sigma=sigma,
            shape=shape,
        ),
        free="value",
    ),
    Distribution(
        "ZeroSumNormal",
        {"sigma": positive(1.3)},
        {"ordinary": at([0.5, -1.25, 0.75], [2.0, -0.5, -1.5]), "outside": at([1.0, 1.0, 1.0])},
        law=lambda sigma: zero_sum_normal(1)(sigma=np.asarray(sigma)[..., None]),
        draw=zero_sum_draws,
        make=lambda pymc, shape, sigma: pymc.ZeroSumNormal.dist(sigma, shape=shape),
        # Its transform keeps lengths.
        free=Transformed(
            [-1.1, 0.4], lambda free, law: law.logpdf(sqrt((free**2).sum() / 2) * np.array([1, -1, 0]))
        ),
    ),
    Distribution(
        "CAR",
        MEAN | {"alpha": chance(0.6), "tau": positive(1.7)},
        {"ordinary": VECTORS, "far_tails": FAR},
        law=lambda **given: law_named("CAR", W=PATH * 1.0, **given),
        left_out=(np.log(2) - 3 * np.log(2 * np.pi)) / 2,
        draw=lambda rng, size, mu, alpha, tau: normal_draws(
            rng, size, mu, np.linalg.inv(tau * (np.diag(PATH.sum(axis=0)) - alpha * PATH))
        ),
        make=lambda pymc, shape, **given: pymc.CAR.dist(W=PATH * 1.0, **given, shape=shape),
        free="value",
    ),
    Distribution(
        "ICAR",
        {"sigma": positive(1.3)},
        {"ordinary": at([0.5, -1.25, 0.751])},
        law=lambda sigma: law_named("ICAR", W=PATH, sigma=sigma),
        make=lambda pymc, shape, sigma: pymc.ICAR.dist(PATH, sigma),
        free="value",
        unbatched=True,
    ),
    Distribution(
        "Dirichlet",
        {"a": positive([0.8, 2.5, 4.0])},
        {
            **SHARES,
            "sparse": at(a=[0.2, 0.1, 0.3]),
            "concentrated": at(a=[200.0, 500.0, 300.0]),
            **FAR_SHARES,
            **OFF_THE_SIMPLEX,
        },
        like=lambda a: scipy.stats.dirichlet(a),
        free=SIMPLEX,
    ),
    Distribution(
        "StickBreakingWeights",
        {"alpha": positive(1.7)},
        SHARES | FAR_SHARES,
        law=lambda alpha: law_named("StickBreakingWeights", alpha=alpha, K=2),
        draw=stick_draws,
        make=lambda pymc, shape, alpha: pymc.StickBreakingWeights.dist(alpha, 2, shape=shape),
        free=SIMPLEX,
    ),
    Distribution(
        "Multinomial",
        {"n": data(9), "p": weights([0.2, 0.5, 0.3])},
        {**TALLIES, "tails": at(p=[1e-30, 1.0, 1e-200])},
        like=lambda n, p: scipy.stats.multinomial(n, p),
    ),
    Distribution(
        "OrderedMultinomial",
        {"n": data(9), "eta": real(0.4), "cutpoints": ordered([-1.0, 0.9])},
        TALLIES | {"high": at(eta=12.0), "low": at(eta=-6.0)},
        like=lambda n, eta, cutpoints: scipy.stats.multinomial(
            n, np.diff([0, *scipy.special.expit(cutpoints - eta), 1])
        ),
    ),
    Distribution(
        "DirichletMultinomial",
        {"n": data(9), "a": positive([0.8, 2.5, 4.0])},
        TALLIES,
        draw=lambda rng, size, n, a: rng.multinomial(n, rng.dirichlet(a, size)),
    ),
    Distribution(
        "LKJCholeskyCov",
        {"lam": positive(1.4)},
        {
            "ordinary": at([1.3, 0.5, 0.8, -0.7, 0.4, 2.0]),
            "correlated": at([1.3, 1.2, 0.02, -0.7, 0.4, 0.05]),
        },
        law=lambda lam: LKJCholeskyCov(2.0, law_named("Exponential", lam=lam)),
        free=Transformed(
            PACKED, lambda free, law: law.logpdf(with_positive_diagonal(free)) + free[0] + free[2] + free[5]
        ),
        draw=packed_draws,
        make=lambda pymc, shape, lam: pymc.LKJCholeskyCov.dist(
            2, 3, pymc.Exponential.dist(lam), compute_corr=False, shape=shape
        ),
        unbatched=True,
    ),
    Distribution(
        "LKJCorr",
        {"eta": positive(2.5)},
        {"ordinary": at([[1.0, 0.0, 0.0], [0.6, 0.8, 0.0], [-0.48, 0.6, 0.64]])},
        draw=lkj_factor_draws,
        make=lambda pymc, shape, eta: pymc.LKJCorr.dist(3, eta, shape=shape),
        free=Transformed([0.2, -0.7, 0.5], as_correlations),
    ),
    Distribution(
        "Wishart",
        FACTOR,
        {"ordinary": COVARIANCES},
        law=lambda **scale: law_named("Wishart", nu=5.0, scale_chol=factor(**scale)),
        draw=lambda rng, size, **scale: scipy.stats.wishart(5, covariance(**scale)).rvs(size, rng),
        make=lambda pymc, shape, **scale: pymc.Wishart.dist(
            5, scale_chol=symbolic_factor(**scale), shape=shape
        ),
        free=Transformed(PACKED, as_covariance),
    ),
)

PROCESSES = cases_of(
    Distribution(
        "GaussianRandomWalk",
        {"mu": real(0.3), "sigma": positive(1.3)},
        {"ordinary": SERIES, "jumps": JUMPS},
        law=lambda **step: RandomWalk(STANDARD, law_named("Normal", **step)),
        draw=lambda rng, size, mu, sigma: walk(
            rng, size, rng.normal(size=size), lambda x, noise: x[-1] + mu + sigma * noise
        ),
        make=lambda pymc, shape, **rest: pymc.GaussianRandomWalk.dist(
            **rest, init_dist=pymc.Normal.dist(), shape=shape
        ),
        free="value",
    ),
    Distribution(
        "RandomWalk(Laplace)",
        {"mu": real(0.3), "b": positive(1.3)},
        {"ordinary": SERIES, "jumps": JUMPS},
        law=lambda **step: RandomWalk(STANDARD, law_named("Laplace", **step)),
        make=lambda pymc, shape, **step: pymc.RandomWalk.dist(
            pymc.Normal.dist(), pymc.Laplace.dist(**step), shape=shape
        ),
    ),
    vector_walk("MvGaussianRandomWalk", "MvNormal"),
    vector_walk("MvStudentTRandomWalk", "MvStudentT", nu=positive(4.5)),
    Distribution(
        "AR",
        {"rho": real([0.3, 0.7, -0.4]), "sigma": positive(1.3)},
        {"ordinary": SERIES, "jumps": JUMPS, "explosive": at(rho=[0.0, 1.5, 0.3])},
        law=lambda rho, sigma: AR(rho, sigma, STANDARD, order=2, constant=True),
        draw=ar_draws,
        make=lambda pymc, shape, **rest: pymc.AR.dist(
            **rest, constant=True, init_dist=pymc.Normal.dist(shape=2), shape=shape
        ),
        free="value",
    ),
    Distribution(
        "GARCH11",
        {"omega": positive(0.6), "alpha_1": chance(0.2), "beta_1": chance(0.5), "initial_vol": positive(1.3)},
        {"ordinary": SERIES, "jumps": JUMPS},
        law=GARCH11,
        # Only a variance that turns negative is invalid.
        without="batched:negative_omega batched:negative_alpha_1 batched:negative_beta_1",
        draw=garch_draws,
        free="value",
    ),
    Distribution(
        "EulerMaruyama",
        {"drift": real(0.3), "sigma": positive(1.3)},
        {"ordinary": SERIES, "jumps": JUMPS},
        law=lambda drift, sigma: EulerMaruyama(0.25, drift, sigma, STANDARD),
        draw=lambda rng, size, drift, sigma: walk(
            rng, size, rng.normal(size=size), lambda x, noise: x[-1] + drift / 4 + sigma / 2 * noise
        ),
        make=lambda pymc, shape, drift, sigma: pymc.EulerMaruyama.dist(
            0.25, lambda x, f, g: (f, g), (drift, sigma), init_dist=pymc.Normal.dist(), shape=shape
        ),
        free="value",
    ),
    Distribution(
        "gp.Marginal(Matern52)",
        {"eta": positive(1.4), "ls": positive(0.9), "sigma": positive(0.4)},
        {
            "ordinary": at(SERIES.values[0]),
            "long_scale": at(ls=30.0),
            "short_scale": at(ls=0.02),
            "little_noise": at(sigma=0.01),
            "jumps": at(JUMPS.values[0]),
        },
        law=lambda **given: law_named("MvNormal", cov=matern(**given)),
        draw=lambda rng, size, **rest: normal_draws(rng, size, None, matern(**rest).astype(float)),
        make=marginal_process,
        free="value",
    ),
)
