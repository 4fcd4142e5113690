"""Gathers many calls of a random graph, with every element of each call kept."""

import time
from collections.abc import Callable, Sequence

import numpy as np

from conformance._data.observation import ENOUGH_CALLS, Draws, Value

# A small result is drawn more often, so that its tails are seen as well as those of a large one.
_ELEMENTS, _USUAL_CALLS = 48_000, 1000
# Up to this size, half as many elements tell as much, since each element's own scale is then well known.
_TINY = 3
# Elements kept of all results: as a rule, and in order to reach enough calls.
_USUAL_MEMORY, _MOST_MEMORY = 8_000_000, 40_000_000
_USUAL_SECONDS, _MOST_SECONDS = 4.0, 30.0
_FEW_ELEMENTS, _FEWEST_CALLS, _FEW_SECONDS = 4000, 4, 0.1


def draw_repeatedly(
    call: Callable[[int], list[Value]], first: Sequence[Value], few: bool = False
) -> list[Draws]:
    """`call` takes the number of the call. The first call's results count as draws too.

    `few` are too few for statistics, and enough to see that two functions draw the very same numbers.
    """
    sizes = [value.array.size for value in first if value.array is not None and value.array.size] or [
        _ELEMENTS
    ]
    calls = max(_USUAL_CALLS, _ELEMENTS // (min(sizes) * (1 if min(sizes) > _TINY else 2)))
    calls = max(min(calls, _USUAL_MEMORY // sum(sizes)), min(ENOUGH_CALLS, _MOST_MEMORY // sum(sizes)))
    least, seconds = ENOUGH_CALLS, _USUAL_SECONDS
    if few:
        calls, least, seconds = (
            min(max(_FEW_ELEMENTS // min(sizes), _FEWEST_CALLS), _USUAL_CALLS),
            _FEWEST_CALLS,
            _FEW_SECONDS,
        )
    results, started = [first], time.process_time()
    for number in range(1, calls):
        results.append(call(number))
        if time.process_time() - started > (seconds if number >= least else _MOST_SECONDS):
            break
    return [_stacked(values) for values in zip(*results, strict=True)]


def _stacked(values: Sequence[Value]) -> Draws:
    rows = [np.zeros(0) if value.array is None else value.array.real.ravel() for value in values]
    sizes = np.array([row.size for row in rows])
    if not np.ptp(sizes):
        return Draws(np.stack(rows), sizes)
    elements = np.full((len(rows), sizes.max()), np.nan)
    for target, row in zip(elements, rows, strict=True):
        target[: row.size] = row
    return Draws(elements, sizes)
