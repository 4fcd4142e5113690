"""Whether a computed matrix is what a case means by `matrices(kind=...)`."""

import numpy as np

_WORST_CONDITION = 1e3
# Of neighbouring singular values, as a share of the largest. Closer ones leave their vectors undetermined.
_LEAST_GAP = 1e-3


def is_of_kind(value: np.ndarray, kind: str) -> bool:
    """In the last two axes."""
    if value.ndim < 2 or not value.size:
        return False
    value = value.astype("float64")
    singular = np.linalg.svd(value, compute_uv=False)
    if kind == "contraction":
        return bool(np.all(singular < 0.95))
    apart = np.all(-np.diff(singular) > _LEAST_GAP * singular[..., :1])
    if not apart or not np.all(singular[..., -1] * _WORST_CONDITION > singular[..., 0]):
        return False
    if kind in ("symmetric", "positive_definite"):
        mirrored = np.swapaxes(value, -1, -2)
        symmetric = value.shape == mirrored.shape and np.allclose(value, mirrored, rtol=1e-14, atol=1e-14)
        return bool(symmetric and (kind == "symmetric" or np.all(np.linalg.eigvalsh(value) > 0)))
    band = {"lower": np.tril(value), "upper": np.triu(value), "tridiagonal": np.triu(np.tril(value, 1), -1)}
    return kind == "general" or np.array_equal(value, band[kind])
