"""Finite differences of a cost, for every element of a gradient.

A group of elements is moved at once, along seeded directions. Where the cost changes as the gradient says,
that confirms them all. Where it does not, the group is halved, down to single elements.
"""

import time
from typing import Any, NamedTuple

import numpy as np

from conformance._data.observation import Slopes
from conformance._judging.referee.stepping import FLOAT64, Estimate, Precision, Step, TermsAt

_FINER = 2.0**-7
_DIRECTIONS = 2
# Relative accuracy to which an element is confirmed in a group, and at the least when it is alone.
_IN_A_GROUP, _ALONE = 1e-6, 1e-3
# An element that is confirmed less closely than this is tried in many digits too.
_SHARP = 1e-4
# An error past this share of the slope convicts nothing.
_USEFUL = 1e-2
# A sample with an element that is not confirmed is no pass, so the search for more of them is kept short.
_FAILURES, _SECONDS = 48, 60.0


class _Found(NamedTuple):
    """Of one element of the point at one step, with a number for each element of the cost: see `Slopes`."""

    low: np.ndarray
    high: np.ndarray
    accuracy: np.ndarray
    bound: np.ndarray
    error: np.ndarray


class Differences:
    """Of one gradient, flattened to a row for each element of the cost and a column for each of the point."""

    def __init__(
        self,
        terms_at: TermsAt,
        point: np.ndarray,
        gradient: np.ndarray,
        rounding: np.ndarray,
        precision: Precision,
        both_slopes: bool,
    ) -> None:
        """`both_slopes` narrows down each kink, where another backend may take another slope."""
        self._terms_at, self._point, self._gradient, self._rounding = terms_at, point, gradient, rounding
        self._precision, self._both_slopes = precision, both_slopes
        self._centre = terms_at(np.zeros(point.size))
        # Absolute, but for a value so large that its last digit would be in the way.
        self._usual = precision.step * np.maximum(1, np.abs(point) * FLOAT64.step)
        self._rng = np.random.RandomState(0)
        self.slopes = Slopes.unknown(gradient.shape)
        self.sharp = np.zeros(gradient.shape, bool)

    def measure(self, elements: np.ndarray) -> None:
        """Fills in `slopes` and `sharp` for these positions of the point."""
        pending, failures, deadline = self._groups(elements), 0, time.process_time() + _SECONDS
        while pending and failures < _FAILURES and time.process_time() < deadline:
            group = pending.pop()
            if len(group) > 1:
                rest = self._left_by(group)
                parts = [rest] if 2 * len(rest) <= len(group) else np.array_split(rest, 2)
                pending += [part for part in parts if len(part)]
            else:
                failures += not self._confirms_alone(int(group[0]))

    def _groups(self, elements: np.ndarray) -> list[np.ndarray]:
        """By size, or large elements would hide small ones. Last, and so first tried, those not finite."""
        sizes = np.abs(self._gradient[:, elements]).max(axis=0, initial=0)
        order = np.argsort(sizes, kind="stable")
        elements, sizes = elements[order], sizes[order]
        finite = np.isfinite(sizes)
        bands = np.log10(np.maximum(sizes[finite], 1e-320)) // 4
        groups = np.split(elements[finite], np.flatnonzero(np.diff(bands)) + 1)
        return [*(group for group in groups if len(group)), *elements[~finite][::-1, None]]

    def _step(self, moved: Any, lengths: Any) -> Step:
        offsets = np.zeros(self._point.size)
        offsets[moved] = (self._point[moved] + lengths) - self._point[moved]
        return Step.along(self._terms_at, self._centre, offsets, moved, self._precision)

    def _passes_zero(self, moved: Any, step: Step) -> Any:
        """There a cost may have a kink, or a spike as narrow as the value is small."""
        size = np.abs(self._point[moved])
        return (size > 0) & (size < 4 * np.abs(step.lengths))

    def _left_by(self, group: np.ndarray) -> np.ndarray:
        """Confirms what it can of a group, and returns the rest."""
        gradient, rounding = self._gradient[:, group], self._rounding[:, group]
        for scale in (1, _FINER):
            misses, accuracy, bound = np.zeros((3, *gradient.shape))
            for _ in range(_DIRECTIONS):
                direction = self._rng.choice([-1, 1], len(group)) * self._rng.uniform(0.5, 1, len(group))
                step = self._step(group, scale * direction * self._usual[group])
                lengths, miss = np.abs(step.lengths), np.abs(gradient @ step.lengths - step.central.change)
                # A spike under the point leaves the central estimate even, but not the sides.
                allowed = _USEFUL * (step.jump + step.nearby + np.abs(gradient) @ lengths)
                even = step.rough <= allowed + step.bound(step.central)
                unfit = ~even[:, None] | np.outer(
                    step.is_kink, self._both_slopes | self._passes_zero(group, step)
                )
                misses = np.maximum(
                    misses, np.where(unfit, np.inf, np.divide.outer(miss + step.error(step.central), lengths))
                )
                accuracy = np.maximum(accuracy, _IN_A_GROUP * np.abs(gradient) + step.floor)
                bound = np.maximum(
                    bound, np.divide.outer(miss + step.bound(step.central) + step.jump, lengths)
                )
                if not (confirmed := (misses <= accuracy + rounding).all(axis=0)).any():
                    break
            too_long = ~(step.central.uneven < 10 * self._precision.noise * step.changed + miss / 20)
            if confirmed.any() or not too_long.any():
                break
        done = group[confirmed]
        self.slopes.low[:, done] = self.slopes.high[:, done] = gradient[:, confirmed]
        self.slopes.accuracy[:, done] = accuracy[:, confirmed]
        self.slopes.bound[:, done] = np.maximum(bound, accuracy)[:, confirmed]
        self.sharp[:, done] = (misses <= _SHARP * np.abs(gradient) + rounding)[:, confirmed]
        return group[~confirmed]

    def _confirms_alone(self, n: int) -> bool:
        """Tries one step after another. If none confirms, it keeps the closest with which all finer agree."""
        gradient, rounding = self._gradient[:, n], self._rounding[:, n]
        tried, confirmed = dict[float, _Found](), self._is_vertical(n)
        for length in self._lengths(n):
            tried[length] = found = self._found(n, length)
            miss = np.maximum(np.maximum(found.low - gradient, gradient - found.high), 0)
            close = (miss + found.error <= found.accuracy + rounding) & (miss <= found.bound + rounding)
            self._keep(n, found, close & ~confirmed)
            sharp = (miss + found.error <= _SHARP * np.abs(gradient) + rounding) | (
                (gradient == 0) & (miss <= found.error)
            )
            self.sharp[:, n] |= close & sharp
            if (confirmed := confirmed | close).all():
                return True
            if len(tried) == 2 and all(
                (confirmed | _refutes(one, gradient, rounding)).all() for one in tried.values()
            ):
                break
        for length, found in tried.items():
            finer = [other for shorter, other in tried.items() if shorter < length]
            apart = [
                np.maximum(f.low - found.high, found.low - f.high) > found.bound + f.bound for f in finer
            ]
            checked = np.any([np.isfinite(other.low) for other in finer], axis=0) & ~np.any(apart, axis=0)
            rounded = 100 * self._precision.worst_noise * (np.abs(self._centre).sum(axis=0) + 100) / length
            useful = found.bound <= _USEFUL * np.maximum(np.abs(found.low), np.abs(found.high)) + rounded
            self._keep(n, found, ~confirmed & checked & useful & (found.bound < self.slopes.bound[:, n]))
        return False

    def _is_vertical(self, n: int) -> np.ndarray:
        """Confirms an infinite gradient at the end of the domain, if the slope grows as the step shrinks."""
        gradient = self._gradient[:, n]
        if not (vertical := np.isinf(gradient)).any():
            return vertical
        steps = [self._step(n, length) for length in self._lengths(n)[:3]]
        slopes = [np.sign(gradient) * np.fmax(s.left.change, s.right.change) / s.lengths for s in steps]
        vertical &= (
            np.isnan(steps[0].jump) & (slopes[0] > 0) & (np.diff(slopes, axis=0) > slopes[0] / 4).all(axis=0)
        )
        zero = np.zeros(len(gradient))
        self._keep(n, _Found(gradient, gradient, zero, zero + np.inf, zero), vertical)
        return vertical

    def _lengths(self, n: int) -> list[float]:
        usual, size = float(self._usual[n]), abs(float(self._point[n]))
        lengths = [usual, usual * _FINER, usual * _FINER**2]
        lengths += [size * FLOAT64.step, size * FLOAT64.step * _FINER] if 0 < size < 16 * usual else []
        # Where rounding is in the way, a longer step helps.
        lengths += [usual / _FINER, max(1, size) * FLOAT64.step] if self._precision == FLOAT64 else []
        return list(dict.fromkeys(lengths))

    def _keep(self, n: int, found: _Found, where: np.ndarray) -> None:
        self.slopes.low[where, n], self.slopes.high[where, n] = found.low[where], found.high[where]
        self.slopes.accuracy[where, n] = np.where(
            found.error <= found.accuracy + self._rounding[:, n], found.accuracy, -1
        )[where]
        self.slopes.bound[where, n] = found.bound[where]

    def _found(self, n: int, length: float) -> _Found:
        step = self._step(n, length)
        left, right, smooth = step.left, step.right, ~step.is_kink & np.isfinite(step.jump)
        low = np.where(smooth, step.central.change, np.minimum(left.change, right.change))
        high = np.where(smooth, step.central.change, np.maximum(left.change, right.change))
        uneven = np.where(smooth, step.central.uneven + step.jump / 2, step.rough)
        bound = step.bound(Estimate(low, uneven))
        # At a jump or at the end of the domain, one side has a slope. A gradient may take it, but need not.
        scale = np.fmax(np.abs(left.change), np.abs(right.change)) + step.nearby
        even = [
            (side.uneven <= _ALONE * scale + step.floor * step.lengths) & np.isfinite(side.change)
            for side in (left, right)
        ]
        for side, only in ((left, even[0] & ~even[1]), (right, even[1] & ~even[0])):
            low, high = np.where(only, side.change, low), np.where(only, side.change, high)
            uneven, bound = np.where(only, side.uneven, uneven), np.where(only, np.inf, bound)
        error = step.error(Estimate(low, uneven))
        if self._passes_zero(n, step):
            error, bound = np.where(smooth, error, np.inf), bound * 4 * step.lengths / abs(self._point[n])
        accuracy = _ALONE * (np.maximum(np.abs(low), np.abs(high)) + step.nearby) + step.floor * step.lengths
        parts = low, high, accuracy, np.where(np.isnan(bound), np.inf, bound), error
        return _Found(*(part / step.lengths for part in parts))


def _refutes(found: _Found, gradient: np.ndarray, rounding: np.ndarray) -> np.ndarray:
    """So clearly that no further step length could confirm the gradient."""
    miss = np.maximum(found.low - gradient, gradient - found.high)
    return (
        (found.error <= found.accuracy)
        & np.isfinite(found.bound)
        & ~(miss <= found.bound + found.accuracy + rounding)
    )
