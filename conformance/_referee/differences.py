"""Finite differences of a cost, with a bound on their error that is infinite at a kink or a boundary."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

# The second is tried only where the first contradicts the gradient: the cost may vary faster than that step.
_STEP, _FINER_STEP = 2.0**-12, 2.0**-19
_SECONDS = 2.0
# An error bound past this share of the slope says nothing.
_USEFUL = 1e-2


def differences(
    cost_at: Callable[[tuple[int, ...], float], Any], point: np.ndarray, gradient: np.ndarray, elements: int
) -> tuple[np.ndarray, np.ndarray]:
    """`cost_at` moves one element of the point by an offset. The last axes of `gradient` are the point's.

    Of a large point it moves `elements`, and as many more of those whose gradient is not finite.
    """
    slope, error = np.zeros(gradient.shape), np.full(gradient.shape, np.inf)
    suspect = ~np.isfinite(gradient).all(axis=tuple(range(gradient.ndim - point.ndim)))
    shuffled = np.random.RandomState(0).permutation(point.size)
    positions = dict.fromkeys([*np.flatnonzero(suspect)[:elements], *shuffled[:elements]])
    centre, deadline = cost_at((0,) * point.ndim, 0.0) if point.size else 0, time.process_time() + _SECONDS
    for count, position in enumerate(positions):
        if count >= elements // 4 and time.process_time() > deadline:
            break
        index = tuple(map(int, np.unravel_index(position, point.shape)))
        if not np.isfinite(point[index]):
            continue
        own: Any = (..., *index)
        found, bound = _estimate(cost_at, index, centre, _STEP)
        if np.any(np.isfinite(bound) & ~(np.abs(found - gradient[own]) <= bound)):
            finer, finer_bound = _estimate(cost_at, index, centre, _FINER_STEP, strict=False)
            bound = np.where(np.abs(finer - found) <= bound + finer_bound, bound, np.inf)
        if 0 < abs(point[index]) < _STEP:
            # The step passes over zero, where the cost may have a spike as narrow as the value is small.
            bound = bound * _STEP / abs(point[index])
        slope[own], error[own] = np.where(np.isfinite(bound), found, 0), bound
    return slope, error


def _estimate(
    cost_at: Callable[[tuple[int, ...], float], Any],
    index: tuple[int, ...],
    centre: Any,
    step: float,
    strict: bool = True,
) -> tuple[np.ndarray, np.ndarray]:
    below_twice, below, above, above_twice = (cost_at(index, n * step) for n in (-2, -1, 1, 2))
    near, far = (above - below) / (2 * step), (above_twice - below_twice) / (4 * step)
    # This vanishes for a smooth cost. At a kink, which `near` and `far` miss, it is twice the jump in slope.
    bend = np.abs(4 * (above + below - 2 * centre) - (above_twice + below_twice - 2 * centre)) / step
    rounding = 1e-11 * np.abs(centre) / step + 1e-6 * np.abs(near) + 1e-9
    uneven = 10 * np.abs(near - far) + 2 * bend
    # Comparisons with NaN are false, so a step that leaves the domain is set aside too.
    sound = uneven <= (_USEFUL * np.abs(near) + 100 * rounding if strict else np.inf)
    return np.asarray((4 * near - far) / 3), np.where(
        sound & np.isfinite(rounding), uneven + rounding, np.inf
    )
