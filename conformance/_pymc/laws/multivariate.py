"""The families of vectors and matrices, under PyMC's names for them and for their parameters."""

import math
from functools import partial
from typing import Any

import numpy as np

from conformance._pymc.laws.continuous import normal
from conformance._pymc.laws.discrete import are_ordered, log_chances_of_classes, sums_to_one
from conformance._pymc.laws.law import Family
from conformance._pymc.laws.numbers import (
    cholesky,
    diagonal,
    exp,
    log,
    log1p,
    log_beta,
    log_sigmoid,
    loggamma,
    rounded,
    solve_lower,
    transposed,
    xlogy,
)

_Vectors = partial(Family, ndim=1)
_LOG_PI, _LOG_2_PI = math.log(math.pi), math.log(2 * math.pi)
_MATRICES = dict.fromkeys(("cov", "chol", "tau", "scale", "Sigma"), 2)


def _inverse(matrices: Any) -> Any:
    halves = solve_lower(cholesky(matrices)[..., None, :, :], np.eye(matrices.shape[-1]))
    return halves @ transposed(halves)


def _log_determinant(lower: Any) -> Any:
    """Of the matrix of which this is the Cholesky factor."""
    return 2 * log(diagonal(lower)).sum(-1)


def _or_impossible(log_density: Any) -> Any:
    """A matrix that is not positive definite has left NaN."""
    return np.where(np.isnan(rounded(log_density)), -math.inf, log_density)


def _distance_and_determinant(x: Any, mu: Any, cov: Any) -> tuple[Any, Any]:
    lower = cholesky(cov)
    return (solve_lower(lower, x - mu) ** 2).sum(-1), _log_determinant(lower)


def normal_vector(x: Any, mu: Any, cov: Any) -> Any:
    distance, determinant = _distance_and_determinant(x, mu, cov)
    return _or_impossible(-(distance + determinant + x.shape[-1] * _LOG_2_PI) / 2)


def _student_vector(x: Any, nu: Any, mu: Any, cov: Any) -> Any:
    (distance, determinant), size = _distance_and_determinant(x, mu, cov), x.shape[-1]
    constant = loggamma((nu + size) / 2) - loggamma(nu / 2) - size / 2 * (log(nu) + _LOG_PI)
    return _or_impossible(constant - determinant / 2 - (nu + size) / 2 * log1p(distance / nu))


def _normal_matrix(x: Any, mu: Any, rowchol: Any, colchol: Any) -> Any:
    rows, columns = x.shape[-2:]
    whitened = solve_lower(colchol[..., None, :, :], x - mu)
    distance = (solve_lower(rowchol[..., None, :, :], transposed(whitened)) ** 2).sum((-2, -1))
    determinant = columns * _log_determinant(rowchol) + rows * _log_determinant(colchol)
    return _or_impossible(-(distance + determinant + rows * columns * _LOG_2_PI) / 2)


def _wishart(x: Any, nu: Any, scale_chol: Any) -> Any:
    size, lower = x.shape[-1], cholesky(x)
    trace = (solve_lower(scale_chol[..., None, :, :], transposed(lower)) ** 2).sum((-2, -1))
    gammas = size * (size - 1) / 4 * _LOG_PI + sum(loggamma((nu - n) / 2) for n in range(size))
    determinants = (nu - size - 1) * _log_determinant(lower) - nu * _log_determinant(scale_chol)
    return _or_impossible((determinants - trace - nu * size * math.log(2)) / 2 - gammas)


def _dirichlet(x: Any, a: Any) -> Any:
    """Shares as people store them are rounded, so their sum is not checked."""
    terms = loggamma(a.sum(-1)) + (xlogy(a - 1, abs(x)) - loggamma(a)).sum(-1)
    return np.where(np.asarray((x >= 0) & (x <= 1)).all(-1), terms, -math.inf)


def _stick_breaking(x: Any, alpha: Any, K: Any) -> Any:
    """Each weight takes a Beta(1, alpha) share of what the earlier ones have left."""
    left = np.cumsum(x[..., ::-1], -1)
    terms = K * log(alpha) + xlogy(alpha - 1, x[..., -1]) - log(left[..., 1:]).sum(-1)
    return np.where(np.asarray(x >= 0).all(-1) & sums_to_one(x) & (x.shape[-1] == K + 1), terms, -math.inf)


def _tally(x: Any, n: Any, terms: Any) -> Any:
    total = loggamma(n + 1) + (terms - loggamma(abs(x) + 1)).sum(-1)
    return np.where(np.asarray(x >= 0).all(-1) & (x.sum(-1) == n), total, -math.inf)


def _dirichlet_multinomial(x: Any, n: Any, a: Any) -> Any:
    return _tally(x, n, loggamma(abs(x) + a) - loggamma(a)) + loggamma(a.sum(-1)) - loggamma(a.sum(-1) + n)


def lkj_factor(x: Any, eta: Any) -> Any:
    """Of the Cholesky factor of a correlation matrix, as a density of what lies below its diagonal."""
    size, total = x.shape[-1], np.zeros(())
    for row in range(1, size):
        shape, rest = eta + (size - 1 - row) / 2, 1 - (x[..., row, :row] ** 2).sum(-1)
        # The squared length of the row's part is Beta(row / 2, shape), and its direction is uniform.
        volume = log_beta(row / 2, shape) + row / 2 * _LOG_PI - math.lgamma(row / 2)
        total = total + np.where(rest > 0, (shape - 1) * log(abs(rest)) - volume, -math.inf)
    return total


def zero_sum_normal(axes: int) -> Family:
    last = tuple(range(-axes, 0))

    def logpdf(x: Any, sigma: Any) -> Any:
        free = math.prod(length - 1 for length in x.shape[-axes:])
        scale = sigma[(..., *[0] * axes)]
        off = sum(abs(x.sum(axis, keepdims=True)).sum(last) for axis in last)
        terms = -((x / sigma) ** 2).sum(last) / 2 + free * normal(0, 0, scale)
        return np.where(off <= 1e-4 * (abs(x).sum(last) + 1), terms, -math.inf)

    return Family("ZeroSumNormal", logpdf, positive="sigma", ndim=axes, axes={"sigma": axes})


def _car(x: Any, mu: Any, W: Any, alpha: Any, tau: Any) -> Any:
    neighbours = W.sum(-1)[..., None] * np.eye(W.shape[-1])
    lower = cholesky(tau[..., None, None] * (neighbours - alpha[..., None, None] * W))
    distance = (((x - mu)[..., None, :] @ lower) ** 2).sum((-2, -1))
    return _or_impossible((_log_determinant(lower) - distance - x.shape[-1] * _LOG_2_PI) / 2)


def _icar(x: Any, W: Any, sigma: Any, zero_sum_stdev: Any) -> Any:
    from scipy.sparse.csgraph import connected_components

    first, second = np.nonzero(np.tril(rounded(W)))
    rank = x.shape[-1] - connected_components(rounded(W))[0]
    steps = ((x[..., first] - x[..., second]) ** 2).sum(-1) / sigma**2
    return -steps / 2 - rank * log(sigma) + normal(x.sum(-1), 0, zero_sum_stdev * x.shape[-1])


_COVARIANCES = (
    lambda chol: {"cov": chol @ transposed(chol)},
    lambda tau: {"cov": _inverse(tau)},
    lambda scale: {"cov": scale},
    lambda Sigma: {"cov": Sigma},
)
_LOCATED: dict[str, Any] = {
    "spellings": _COVARIANCES,
    "defaults": {"mu": np.zeros(1)},
    "axes": {"mu": 1, **_MATRICES},
}

FAMILIES = (
    _Vectors("MvNormal", normal_vector, **_LOCATED),
    _Vectors("MvStudentT", _student_vector, positive="nu", **_LOCATED),
    _Vectors("Dirichlet", _dirichlet, positive="a", axes={"a": 1}),
    _Vectors("StickBreakingWeights", _stick_breaking, positive="alpha K"),
    _Vectors(
        "Multinomial",
        lambda x, n, p: _tally(x, n, xlogy(abs(x), p)),
        is_discrete=True,
        chances="p",
        valid=sums_to_one,
        axes={"p": 1},
    ),
    _Vectors(
        "OrderedMultinomial",
        lambda x, eta, cutpoints, n: _tally(
            x, n, xlogy(abs(x), exp(log_chances_of_classes(log_sigmoid, eta, cutpoints)))
        ),
        is_discrete=True,
        valid=are_ordered,
        axes={"cutpoints": 1},
    ),
    _Vectors("DirichletMultinomial", _dirichlet_multinomial, is_discrete=True, positive="a", axes={"a": 1}),
    _Vectors(
        "CAR",
        _car,
        positive="tau",
        valid=lambda alpha: abs(alpha) < 1,
        axes={"mu": 1, "W": 2},
        is_normalised=False,
    ),
    _Vectors(
        "ICAR",
        _icar,
        positive="sigma",
        defaults={"sigma": 1.0, "zero_sum_stdev": 0.001},
        axes={"W": 2},
        is_normalised=False,
    ),
    Family(
        "MatrixNormal",
        _normal_matrix,
        spellings=(
            lambda rowcov: {"rowchol": cholesky(rowcov)},
            lambda colcov: {"colchol": cholesky(colcov)},
        ),
        ndim=2,
        axes=dict.fromkeys(("mu", "rowchol", "colchol", "rowcov", "colcov"), 2),
    ),
    Family(
        "Wishart",
        _wishart,
        valid=lambda nu, scale_chol: nu > scale_chol.shape[-1] - 1,
        spellings=(lambda V: {"scale_chol": cholesky(V)},),
        ndim=2,
        axes={"V": 2, "scale_chol": 2},
    ),
    Family("LKJCorr", lkj_factor, positive="eta", ndim=2, coordinates=lambda x: np.tril(x, -1)),
)
