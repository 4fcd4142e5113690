"""Finite differences in 400 digits, for the elements on which those in float64 lose theirs.

That is so at a tiny value, beside a much larger term, and where an intermediate overflows.
"""

import contextlib
from collections.abc import Sequence
from typing import Any

import mpmath
import numpy as np

from conformance._data.observation import Slopes
from conformance._execution.graphs.releases import ancestors, toposort
from conformance._judging.referee.cost import Cost
from conformance._judging.referee.precise import Precisely
from conformance._judging.referee.precise_arrays import NotCovered, widened

_BITS = 1400
# As a power of two, relative to the value that it moves.
_STEP = -200
# The last bits of the cost, which rounding may have spoilt.
_SPOILT_BITS = 40
# A gradient is an ordinary float64 computation, and may hold a series that stops early.
_RELATIVE, _ABSOLUTE = 1e-6, 1e-290
# For one input on one sample: see `precise`.
_WORK = 20_000


def refine(
    cost: Cost, arguments: Sequence[Any], position: int, places: Sequence[int], slopes: Slopes
) -> None:
    """Writes into `slopes`, which are flattened as `Differences` has them, at these places of the point."""
    moving, point = cost.moving[position], arguments[position]
    if moving not in set(ancestors([cost.output])) or not isinstance(point, np.ndarray):
        return
    given = dict(zip([*cost.moving, *cost.fixed], [*arguments, *arguments], strict=True))
    nodes, moves = list(toposort([cost.output])), {moving}
    for node in nodes:
        moves.update(node.outputs if moves.intersection(node.inputs) else ())
    still = [
        v for node in nodes if node.outputs[0] in moves for v in node.inputs if v not in moves and v.owner
    ]
    with mpmath.workprec(_BITS), contextlib.suppress(NotCovered):
        run, start = Precisely(_WORK, strict=True), widened(point)
        given |= zip(still, Precisely(_WORK).outputs(still, given), strict=True)

        def cost_at(place: int, offset: Any) -> np.ndarray:
            moved = start.copy()
            moved.flat[place] += offset
            return widened(run.outputs([cost.output], given | {moving: moved})[0]).ravel()

        centre = cost_at(0, 0)
        for place in places:
            step = mpmath.ldexp(abs(float(point.flat[place])) or 1, _STEP)
            parts = _estimates(cost_at(place, -step), centre, cost_at(place, step), step)
            found, bound = (np.asarray(part, float) for part in parts)
            # A staircase that is finer than the step in float64 looks like a slope, so a refutation wins too.
            off = np.maximum(slopes.low[:, place] - found, found - slopes.high[:, place])
            before = slopes.bound[:, place]
            better = ~np.isnan(found) & (
                (bound < before) | (off > bound + before) | (slopes.accuracy[:, place] < 0)
            )
            slopes.low[better, place] = slopes.high[better, place] = found[better]
            slopes.accuracy[better, place] = slopes.bound[better, place] = bound[better]


def _estimate(below: Any, centre: Any, above: Any, step: Any) -> tuple[float, float]:
    left, right = (centre - below) / step, (above - centre) / step
    rounding = mpmath.ldexp(max(abs(centre), 1), _SPOILT_BITS - _BITS) / step + _ABSOLUTE
    # The two sides differ at a kink, and one is NaN at the end of the domain.
    smooth = mpmath.isfinite(left) and abs(right - left) <= 1e-20 * abs(left) + rounding
    if not smooth or rounding > _RELATIVE * abs(left) + 1e-12:
        return np.nan, np.inf
    return float(left), float(_RELATIVE * abs(left) + rounding) if np.isfinite(float(left)) else 0.0


_estimates = np.frompyfunc(_estimate, 4, 2)
