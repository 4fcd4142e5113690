"""Matrices of a named structure: how to draw one, and how to know one."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import RandomState

from conformance._sources.catalog.operands import ORDINARY, Matrices


def _mirrored(value: np.ndarray) -> np.ndarray:
    return np.swapaxes(value, -1, -2)


def _is_symmetric(value: np.ndarray) -> bool:
    rounding = 64 * np.finfo(value.dtype).eps if value.dtype.kind in "fc" else 0
    mirrored = _mirrored(value).conj()
    return value.shape == mirrored.shape and np.allclose(value, mirrored, rounding, rounding)


def _is_selection(value: np.ndarray) -> bool:
    return bool(np.isin(value, (0, 1)).all() and (value.sum(-2) == 1).all())


def _is_banded(below: float, above: float) -> Callable[[np.ndarray], bool]:
    def holds(value: np.ndarray) -> bool:
        offsets = np.arange(value.shape[-1]) - np.arange(value.shape[-2])[:, None]
        return not value[..., (offsets < -below) | (offsets > above)].any()

    return holds


# By the names that `assume` takes.
STRUCTURES: dict[str, Callable[[np.ndarray], Any]] = {
    "symmetric": _is_symmetric,
    "positive_definite": lambda value: _is_symmetric(value) and (np.linalg.eigvalsh(value * 1.0) > 0).all(),
    "diagonal": _is_banded(0, 0),
    "tridiagonal": _is_banded(1, 1),
    "lower_triangular": _is_banded(np.inf, 0),
    "upper_triangular": _is_banded(0, np.inf),
    "orthogonal": lambda value: np.allclose(
        _mirrored(value).conj() @ value, np.eye(value.shape[-1]), 0, 1e-6
    ),
    "selection": _is_selection,
    "permutation": lambda value: _is_selection(value) and _is_selection(_mirrored(value)),
}
KINDS = ("general", *STRUCTURES)


def drawn_matrix(shape: tuple[int, ...], dtype: str, kind: str, rng: RandomState) -> np.ndarray:
    """Raises ValueError where the kind needs a square."""
    rows, columns = shape[-2:]
    if not rows or not columns:
        return np.zeros(shape, dtype)
    if kind in ("selection", "permutation"):
        return np.broadcast_to(np.eye(rows)[:, np.resize(rng.permutation(rows), columns)], shape).astype(
            dtype
        )
    own = {"diagonal": "positive_definite", "orthogonal": "general"}.get(
        kind, kind.removesuffix("_triangular")
    )
    value = Matrices(shape, dtype, kind=own).draw(rng, ORDINARY).reshape(shape)
    if kind == "orthogonal":
        return np.linalg.qr(value).Q.reshape(shape).astype(dtype)
    return np.triu(np.tril(value)) if kind == "diagonal" else value


def around_one(value: np.ndarray, rng: RandomState) -> np.ndarray:
    """With the same zeros and symmetry, and a diagonal on both sides of 1. Half of them are positive."""
    positions = np.arange(min(value.shape[-2:]))
    sizes = np.array([1, 2, 0.5 if value.dtype.kind in "fc" else 3, *positions + 4])[positions]
    signs = rng.choice([1, -1], positions.size) if value.dtype.kind != "u" and rng.rand() < 0.5 else 1
    small = value / (8 * np.abs(value).max(initial=1))
    small[..., positions, positions] = rng.permutation(sizes) * signs
    return small.astype(value.dtype)
