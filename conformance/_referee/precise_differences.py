"""Finite differences in 400 digits, for the elements on which those in float64 lose theirs.

That is so at a tiny value, beside a much larger term, and where an intermediate overflows.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import mpmath
import numpy as np

from conformance._model.graph import Program
from conformance._referee import precise

# As a power of two, relative to the value that it moves.
_STEP = -200
# The last bits of the cost, which rounding may have spoilt.
_SPOILT_BITS = 40
# A gradient is an ordinary float64 computation, and may hold a series that stops early.
_RELATIVE, _ABSOLUTE = 1e-6, 1e-290
# Elements computed in many digits, for one input on one sample. A count repeats, where a time would not.
_WORK = 12_000


class PreciseDifferences:
    def __init__(self, program: Program) -> None:
        self._graph = precise.as_written(replace(program, outputs=[program.cost], updates=[]))

    def refine(
        self,
        arguments: Sequence[Any],
        position: int,
        gradient: np.ndarray,
        slope: np.ndarray,
        error: np.ndarray,
    ) -> None:
        """Writes into `slope` and `error` where they have not confirmed the gradient."""
        point = arguments[position]
        sharp = (error <= 100 * _RELATIVE * np.abs(slope)) | ((slope == 0) & (error < 1e-3))
        # A staircase that is finer than their step looks like a slope, so a refutation is tried again too.
        agrees = np.abs(gradient - slope) <= error
        confirmed = sharp & agrees & ((slope != 0) | (gradient == 0))
        others = tuple(range(gradient.ndim - point.ndim))
        suspect = ~np.isfinite(gradient).all(axis=others)
        undecided = ~confirmed.all(axis=others) & np.isfinite(point)
        places = dict.fromkeys([*np.flatnonzero(undecided & suspect), *np.flatnonzero(undecided)])
        if not places or point.size > _WORK // 10:
            return
        with mpmath.workprec(precise.BITS):
            run = precise.StrictRun(self._graph, arguments, position, _WORK)
            centre = run.result()
            for place in places if centre is not None else ():
                index = tuple(map(int, np.unravel_index(place, point.shape)))
                step = mpmath.ldexp(abs(float(point[index])) or 1, _STEP)
                below, above = run.result(index, -step), run.result(index, step)
                if below is None or above is None:
                    return
                found, bound = (np.asarray(part, float) for part in _estimates(below, centre, above, step))
                own: Any = (..., *index)
                refuted = np.abs(found - slope[own]) > bound + error[own]
                better = np.isfinite(found) & ((bound < error[own]) | refuted)
                slope[own], error[own] = (
                    np.where(better, found, slope[own]),
                    np.where(better, bound, error[own]),
                )


def _estimate(below: Any, centre: Any, above: Any, step: Any) -> tuple[float, float]:
    left, right = (centre - below) / step, (above - centre) / step
    rounding = mpmath.ldexp(max(abs(centre), 1), _SPOILT_BITS - precise.BITS) / step + _ABSOLUTE
    # The two sides differ at a kink, and one is NaN at the end of the domain.
    smooth = mpmath.isfinite(left) and abs(right - left) <= 1e-20 * abs(left) + rounding
    return (float(left), float(_RELATIVE * abs(left) + rounding)) if smooth else (0.0, np.inf)


_estimates = np.frompyfunc(_estimate, 4, 2)
