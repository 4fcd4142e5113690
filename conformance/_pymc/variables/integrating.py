"""The mass of a density on the line, of which neither the support nor the scale is known."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

LogDensity = Callable[[np.ndarray], np.ndarray]
# Cells start at these distances from each landmark, so that a peak or a pole of any width meets one.
_NEAR, _FAR = np.logspace(-11, 12, 70), np.logspace(-290, 60, 176)
_ROUNDS, _MOST_CELLS = 40, 30_000
# Of the mass between two neighbouring landmarks: the most that a cell may hold, and be off by.
_LARGEST_SHARE, _LARGEST_ERROR = 0.01, 1e-7
_COUNTS = 100_000
_COARSE, _FINE = (np.polynomial.legendre.leggauss(order) for order in (3, 6))


@dataclass(frozen=True)
class Cells:
    """In order. One without width is a count or an atom. Masses are in units of `exp(scale)`."""

    left: np.ndarray
    right: np.ndarray
    mass: np.ndarray
    error: np.ndarray
    scale: float

    def between(self, low: float, high: float) -> "Cells":
        kept = (self.left >= low) & (self.right <= high)
        return Cells(self.left[kept], self.right[kept], self.mass[kept], self.error[kept], self.scale)

    @property
    def log_total(self) -> float:
        return float(np.log(self.mass.sum())) + self.scale

    @property
    def relative_error(self) -> float:
        return float(np.nan_to_num(self.error.sum() / self.mass.sum(), nan=math.inf))

    @property
    def chances_up_to(self) -> np.ndarray:
        """The cdf at the right end of each cell."""
        return np.cumsum(self.mass) / self.mass.sum()

    def cdf_around(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """At both ends of the cell of each value."""
        chances = np.append(0, self.chances_up_to)
        after = np.searchsorted(self.left, values, "right")
        # An atom comes before the cell that starts at it. A value may also be an atom but for rounding.
        slack = 4 * np.spacing(np.abs(values))
        before = np.searchsorted(self.right, values - slack, "left")
        return chances[np.minimum(before, after)], chances[after]


def of_counts(log_density: LogDensity, observed: float, reach: int = _COUNTS) -> Cells:
    """The integers around 0 and around `observed`. What lies beyond them counts as an error."""
    window = np.arange(-reach, reach + 1.0)
    counts = np.union1d(window, window + observed)
    logs = np.nan_to_num(log_density(counts), nan=-math.inf, posinf=math.inf, neginf=-math.inf)
    scale = float(logs[np.searchsorted(counts, observed)])
    mass = np.exp(logs - scale)
    at_a_gap = np.diff(counts, prepend=-math.inf) > 1, np.diff(counts, append=math.inf) > 1
    return Cells(counts, counts, mass, np.where(at_a_gap[0] | at_a_gap[1], mass * _COUNTS, 0), scale)


def of_the_line(log_density: LogDensity, observed: float, landmarks: Iterable[float]) -> Cells:
    """`landmarks` are where it may have a peak, an atom or an end of its support."""
    scale = float(log_density(np.array([observed]))[0])
    marks = np.unique([0.0, observed, *landmarks])

    def density(values: np.ndarray) -> np.ndarray:
        found = np.exp(log_density(values.ravel()) - scale).reshape(values.shape)
        return np.where(np.isnan(found), 0, found)

    def integrals(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        half, nodes = (right - left) / 2, np.concatenate([_COARSE[0], _FINE[0]])
        heights = density((left + half)[:, None] + half[:, None] * nodes)
        coarse, fine = half * (heights[:, :3] @ _COARSE[1]), half * (heights[:, 3:] @ _FINE[1])
        return fine, np.nan_to_num(np.abs(fine - coarse), nan=math.inf)

    offsets = np.maximum(np.abs(marks), 1)[:, None] * _NEAR
    edges = np.unique(
        [*marks, *_FAR, *-_FAR, *(marks[:, None] + offsets).flat, *(marks[:, None] - offsets).flat]
    )
    left, right = edges[:-1], edges[1:]
    mass, error = integrals(left, right)
    for _ in range(_ROUNDS):
        stretch = np.searchsorted(marks, left, "right")
        # A stretch that holds almost nothing need not be known well.
        own = np.bincount(stretch, mass)
        whole = np.maximum(own, 1e-4 * own[np.searchsorted(marks, observed) :][:2].min())[stretch]
        split = (error > _LARGEST_ERROR * whole) | (mass > _LARGEST_SHARE * whole)
        split &= right - left > 1e-13 * np.abs(left)
        if not split.any() or left.size > _MOST_CELLS:
            break
        middle = (left[split] + right[split]) / 2
        halves = np.append(left[split], middle), np.append(middle, right[split])
        old, new = (left, right, mass, error), (*halves, *integrals(*halves))
        left, right, mass, error = (np.append(a[~split], b) for a, b in zip(old, new, strict=True))
    # A pole or a tail that reaches the last cell may hold far more beyond it.
    last = (left == edges[0]) | (right == edges[-1]) | (right - left <= 2e-13 * np.abs(left))
    last |= (left == 0) | (right == 0)
    error = error + np.where(last, 30 * mass, 0)
    steps = np.maximum(np.abs(marks), 1e-280) * 1e-13
    at, before, after = density(np.stack([marks, marks - steps, marks + steps]))
    is_atom = (
        np.isfinite(at) & (at > 0) & (np.abs(at - before) > 1e-3 * at) & (np.abs(at - after) > 1e-3 * at)
    )
    atoms = marks[is_atom], marks[is_atom], at[is_atom], 0 * at[is_atom]
    left, right, mass, error = map(np.append, (left, right, mass, error), atoms)
    order = np.lexsort((right, left))
    return Cells(left[order], right[order], mass[order], error[order], scale)


def supports(ends: np.ndarray, observed: float) -> Iterator[tuple[int, int]]:
    """Positions of the pairs of `ends` that hold `observed` between them."""
    for pair in combinations(range(len(ends)), 2):
        low, high = sorted(pair, key=ends.__getitem__)
        if ends[low] <= observed <= ends[high] and ends[low] < ends[high]:
            yield low, high
