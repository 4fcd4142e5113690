"""Comparing one array with what it should be."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from conformance._model.graph import Graph
from conformance._model.observation import Bounds, DeclaredResult, Draws
from conformance._model.tolerance import MARGIN, RULES


@dataclass
class Target:
    value: np.ndarray
    # Within `tight` is a pass. Within `loose`, or at `rival`, nobody can say. Beyond is wrong.
    tight: Any
    loose: Any
    by: str
    rival: np.ndarray | None = None
    # The widest tolerance at which agreeing still means something.
    informative: Any = 0.0
    draws: Draws | None = None
    support: Bounds | None = None
    # Where the value is the reference's, and nothing shows the reference right. Agreeing there is no pass.
    in_doubt: Any = False
    # Where a NaN is wrong, however loose the tolerance.
    never_nan: Any = False
    # Nonzero at poles. A result that stays below it at all of them is wrong, however loose the tolerance.
    least: Any = 0.0

    @classmethod
    def around(
        cls, value: np.ndarray, spread: np.ndarray | None, promise: DeclaredResult, by: str
    ) -> "Target":
        if value.dtype.kind not in "fc":
            return cls(value, 0, 0 if spread is None else np.where(spread > 0, np.inf, 0), by)
        rule, limits = RULES[promise.kind], np.finfo(promise.precision)
        relative = rule.tolerance(promise.precision)
        if limits.eps > np.finfo(value.dtype).eps:
            relative = max(relative, float(limits.eps))  # rounded on a device without float64
        size = np.where(np.isfinite(value), np.abs(value), 0).astype("float64")
        if spread is None:
            # With no jitter to go by, allow the worst operation its margin.
            spread = relative * (size.max(initial=0) if rule.normwise else size)
        base = relative * size + float(max(limits.tiny, np.finfo(value.dtype).tiny))
        informative = max(float(np.sqrt(limits.eps)), 2 * MARGIN * relative) * (size + 1)
        tight = base + np.minimum(MARGIN * spread, informative)
        return cls(value, tight, base + MARGIN * spread, by, informative=informative)

    def wrong(self, got: np.ndarray) -> np.ndarray:
        excused = within(got, self.value, self.loose)
        if self.rival is not None:
            overflowed = ~np.isfinite(self.rival) & ~np.isfinite(got) & np.isfinite(self.value)
            excused = excused | within(got, self.rival, self.loose) | overflowed
        excused = excused & ~(self.never_nan & np.isnan(got))
        poles = np.asarray(self.least) > 0
        ordinary = poles.any() and (np.abs(got) < self.least)[poles].all()
        return np.asarray(~excused | poles if ordinary else ~excused)

    def agrees(self, got: np.ndarray) -> bool:
        return bool(within(got, self.value, self.tight).all()) and not self.has_doubt

    @property
    def has_doubt(self) -> bool:
        return bool(np.any(self.in_doubt))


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


def least_at_poles(answers: list[np.ndarray | None], promise: DeclaredResult) -> Any:
    """Where every answer blows up, NaN, infinity or a huge number may be right. This is how huge."""
    first = answers[0]
    if first is None or first.dtype.kind != "f":
        return 0.0
    huge = np.sqrt(np.float64(np.finfo(promise.precision).max))
    pole = ~np.isfinite(first)
    for answer in answers:
        if answer is None or answer.shape != first.shape:
            return 0.0
        pole = pole & ~(np.abs(answer) < huge)
    return np.where(pole, huge, 0.0)


def broken_promise(promise: DeclaredResult, array: np.ndarray) -> bool:
    lengths = zip(promise.shape, array.shape, strict=False)
    return array.ndim != len(promise.shape) or any(want not in (None, got) for want, got in lengths)


def canonical(graph: Graph, promise: DeclaredResult, array: np.ndarray) -> np.ndarray:
    """A right answer at its declared dtype, cut down to what the case calls determined."""
    assert promise.dtype is not None
    declared = np.dtype(promise.dtype)
    with np.errstate(all="ignore"):
        array = (array if declared.kind == "c" else array.real).astype(declared)
    return determined(graph, array)


def determined(graph: Graph, array: np.ndarray) -> np.ndarray:
    return np.asarray(graph.determined(array)) if graph.determined else array
