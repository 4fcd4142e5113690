"""Whether a computed matrix is what a case means by `matrices(kind=...)`."""

import numpy as np

from conformance._sources.varying.matrices import STRUCTURES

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
    return kind == "general" or bool(
        STRUCTURES[f"{kind}_triangular" if kind in ("lower", "upper") else kind](value)
    )
