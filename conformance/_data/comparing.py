"""Comparing one array with what it should be."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from conformance._data.graph import Graph
from conformance._data.observation import DeclaredResult
from conformance._data.tolerance import MARGIN, RULES

# An error of this share of a value's size, or of 1 if that is more, is no matter of rounding.
GROSS = 1e-2


@dataclass(frozen=True)
class Band:
    """A value, and how far a right answer may lie from it."""

    value: np.ndarray
    # Within `tight` is right, and beyond `loose` is wrong. Between them nobody can say.
    tight: Any
    loose: Any
    # The widest tolerance at which agreeing still means something.
    informative: Any = 0.0

    @classmethod
    def around(cls, value: np.ndarray, spread: np.ndarray | None, declared: DeclaredResult) -> "Band":
        """`spread` is how far the jitter moved the value."""
        if value.dtype.kind not in "fc":
            return cls(value, 0, 0 if spread is None else np.where(spread > 0, np.inf, 0))
        relative, size = _relative_error(declared, value), size_of(value)
        if spread is None:
            # With no jitter to go by, allow the worst operation its margin.
            spread = relative * (size.max(initial=0) if RULES[declared.kind].normwise else size)
        base = relative * size + float(max(np.finfo(declared.precision).tiny, np.finfo(value.dtype).tiny))
        informative = half_the_digits(declared, value) * (size + 1)
        return cls(
            value, base + np.minimum(MARGIN * spread, informative), base + MARGIN * spread, informative
        )

    @property
    def settled(self) -> np.ndarray:
        """Where it is narrow enough for agreeing to mean something."""
        return np.asarray(self.loose <= self.informative)

    def confirms(self, got: np.ndarray) -> np.ndarray:
        return within(got, self.value, self.tight)

    def allows(self, got: np.ndarray) -> np.ndarray:
        return within(got, self.value, self.loose)


def _relative_error(declared: DeclaredResult, value: np.ndarray) -> float:
    relative, eps = RULES[declared.kind].tolerance(declared.precision), np.finfo(declared.precision).eps
    # The first is so where the value is rounded on a device without float64.
    return max(relative, float(eps)) if eps > np.finfo(value.dtype).eps else relative


def half_the_digits(declared: DeclaredResult, value: np.ndarray) -> float:
    """As a relative error."""
    return max(
        float(np.sqrt(np.finfo(declared.precision).eps)), 2 * MARGIN * _relative_error(declared, value)
    )


def size_of(value: np.ndarray) -> np.ndarray:
    """Zero where it is not finite."""
    return np.where(np.isfinite(value), np.abs(value), 0).astype("float64")


def differs_grossly(got: np.ndarray, value: np.ndarray) -> np.ndarray:
    return ~within(got, value, GROSS * (size_of(value) + 1))


def distance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Zero for the same NaN or infinity, and infinite where only one has it."""
    if first.dtype.kind in "biu" and second.dtype.kind in "biu":
        # As Python integers, since neighbours near 2**63 are the same float.
        return np.asarray(np.abs(first.astype(object) - second.astype(object)), dtype="float64")
    common = np.result_type(first, second, "float64")
    with np.errstate(all="ignore"):
        gap = np.abs(first.astype(common) - second.astype(common))
    same = (first == second) | (np.isnan(first) & np.isnan(second))
    return np.where(same, 0.0, np.where(np.isnan(gap), np.inf, gap))


def within(got: np.ndarray, value: np.ndarray, allowed: Any) -> np.ndarray:
    return np.asarray(distance(got, value) <= allowed)


def spread_of(value: np.ndarray, jittered: list[np.ndarray | None]) -> np.ndarray:
    spread = np.zeros(value.shape)
    for other in jittered:
        moved = np.inf if other is None or other.shape != value.shape else distance(other, value)
        spread = np.maximum(spread, moved)
    return np.asarray(spread)


def breaks_declared_shape(declared: DeclaredResult, array: np.ndarray) -> bool:
    lengths = zip(declared.shape, array.shape, strict=False)
    return array.ndim != len(declared.shape) or any(want not in (None, got) for want, got in lengths)


def canonical(graph: Graph, declared: DeclaredResult, array: np.ndarray) -> np.ndarray:
    """A right answer at its declared dtype, cut down to what the case calls determined."""
    assert declared.dtype is not None
    dtype = np.dtype(declared.dtype)
    with np.errstate(all="ignore"):
        array = (array if dtype.kind == "c" else array.real).astype(dtype)
    return determined(graph, array)


def determined(graph: Graph, array: np.ndarray) -> np.ndarray:
    return np.asarray(graph.determined(array)) if graph.determined else array


def dense(value: Any) -> np.ndarray:
    return value.toarray() if hasattr(value, "toarray") else np.asarray(value)
