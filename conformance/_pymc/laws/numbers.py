"""Functions of arrays of floats, in SciPy, or of arrays of mpmath's numbers. So one formula serves both."""

from collections.abc import Callable
from typing import Any

import mpmath
import numpy as np
import scipy

Function = Callable[..., Any]
# mpmath's linear algebra takes seconds beyond this size, so larger matrices are factorised in floats.
_LARGEST_MATRIX = 24


def has_digits(value: Any) -> bool:
    return isinstance(value, mpmath.mpf) or getattr(value, "dtype", None) == np.dtype(object)


def widened(value: Any) -> np.ndarray:
    return np.asarray(np.frompyfunc(mpmath.mpf, 1, 1)(np.asarray(value).astype(object)), object)


def rounded(value: Any) -> np.ndarray:
    return np.asarray(value).astype("float64")


def _function(in_floats: Function, in_digits: Function) -> Function:
    def real(*numbers: Any) -> Any:
        result = mpmath.nan if any(map(mpmath.isnan, numbers)) else in_digits(*map(mpmath.mpf, numbers))
        return mpmath.nan if isinstance(result, mpmath.mpc) else result

    def function(*values: Any) -> Any:
        if not any(map(has_digits, values)):
            return in_floats(*values)
        each = np.frompyfunc(real, len(values), 1)
        return np.asarray(each(*(np.asarray(value).astype(object) for value in values)), object)

    return function


def _special(name: str) -> Function:
    """Looked up when it is called, since listing the catalog need not import SciPy's functions."""
    return lambda *values: getattr(scipy.special, name)(*values)


exp, expm1 = _function(np.exp, mpmath.exp), _function(np.expm1, mpmath.expm1)
log, log1p = _function(np.log, mpmath.log), _function(np.log1p, mpmath.log1p)
sqrt, cos = _function(np.sqrt, mpmath.sqrt), _function(np.cos, mpmath.cos)
floor = _function(np.floor, mpmath.floor)
atan2 = _function(np.arctan2, lambda y, x: mpmath.atan2(y, x))
erf = _function(_special("erf"), mpmath.erf)
loggamma = _function(_special("gammaln"), lambda x: mpmath.inf if x <= 0 else mpmath.loggamma(x))
log_beta = _function(
    _special("betaln"), lambda a, b: mpmath.loggamma(a) + mpmath.loggamma(b) - mpmath.loggamma(a + b)
)
xlogy = _function(_special("xlogy"), lambda x, y: x * mpmath.log(y) if x else x)
xlog1py = _function(_special("xlog1py"), lambda x, y: x * mpmath.log1p(y) if x else x)
log_sigmoid = _function(_special("log_expit"), lambda x: -mpmath.log1p(mpmath.exp(-x)))
log_ndtr = _function(
    _special("log_ndtr"), lambda z: mpmath.log(mpmath.ncdf(z)) if z < 0 else mpmath.log1p(-mpmath.ncdf(-z))
)
log1mexp = _function(
    lambda x: np.where(x > -1, np.log(-np.expm1(x)), np.log1p(-np.exp(x))),
    lambda x: mpmath.log(-mpmath.expm1(x)) if x > -1 else mpmath.log1p(-mpmath.exp(x)),
)
logaddexp = _function(
    np.logaddexp,
    lambda a, b: max(a, b) + (mpmath.log1p(mpmath.exp(-abs(a - b))) if mpmath.isfinite(a - b) else 0),
)
# Less the size of its argument, which would swamp it.
log_scaled_bessel = _function(
    lambda x: np.log(scipy.special.i0e(x)), lambda x: mpmath.log(mpmath.besseli(0, x)) - abs(x)
)
gamma_below = _function(_special("gammainc"), lambda a, x: mpmath.gammainc(a, 0, x, regularized=True))
gamma_above = _function(_special("gammaincc"), lambda a, x: mpmath.gammainc(a, x, regularized=True))
beta_below = _function(_special("betainc"), lambda a, b, x: mpmath.betainc(a, b, 0, x, regularized=True))


def sigmoid(x: Any) -> Any:
    return exp(log_sigmoid(x))


def logsumexp(values: Any) -> Any:
    """Along the last axis."""
    first, *others = np.moveaxis(values, -1, 0)
    for other in others:
        first = logaddexp(first, other)
    return np.asarray(first)


def logdiffexp(larger: Any, smaller: Any) -> Any:
    return np.where(smaller == -np.inf, larger, larger + log1mexp(np.minimum(smaller - larger, 0)))


def softmax(values: Any) -> Any:
    return exp(values - logsumexp(values)[..., None])


def transposed(matrices: Any) -> Any:
    return np.swapaxes(matrices, -1, -2)


def diagonal(matrices: Any) -> Any:
    return np.diagonal(matrices, axis1=-2, axis2=-1)


def cholesky(matrices: Any) -> Any:
    """NaN where a matrix is not positive definite."""
    if not has_digits(matrices) or matrices.shape[-1] > _LARGEST_MATRIX:
        return np.vectorize(_cholesky_in_floats, signature="(n,n)->(n,n)")(rounded(matrices))
    lower = widened(np.zeros(matrices.shape))
    for n in range(matrices.shape[-1]):
        column = matrices[..., n:, n] - (lower[..., n:, :n] * lower[..., n, None, :n]).sum(-1)
        lower[..., n:, n] = column * exp(-log(column[..., :1]) / 2)
    return lower


def _cholesky_in_floats(matrix: np.ndarray) -> np.ndarray:
    try:
        return np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        return np.full(matrix.shape, np.nan)


def solve_lower(lower: Any, vectors: Any) -> Any:
    size = vectors.shape[-1]
    if size > _LARGEST_MATRIX:
        lower, vectors = rounded(lower), rounded(vectors)
    shape = np.broadcast_shapes(lower.shape[:-1], vectors.shape)
    solved = np.zeros(shape, object if has_digits(lower) or has_digits(vectors) else float)
    for n in range(size):
        solved[..., n] = (vectors[..., n] - (lower[..., n, :n] * solved[..., :n]).sum(-1)) / lower[..., n, n]
    return solved
