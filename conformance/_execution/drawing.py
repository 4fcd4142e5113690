"""Gathers many calls of a random graph, with every element of each call kept."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from conformance._data.observation import ENOUGH_CALLS, Draws, Value

# Up to this size, half as many elements tell as much, since each element's own scale is then well known.
_TINY = 3
# Elements kept of all results: as a rule, and in order to reach enough calls.
_USUAL_MEMORY, _MOST_MEMORY = 8_000_000, 40_000_000
_MOST_SECONDS = 30.0


@dataclass(frozen=True)
class Effort:
    """How much to draw."""

    # A small result is drawn more often, so that its tails are seen as well as those of a large one.
    elements: int = 48_000
    calls: int = 1000
    # It stops after so many seconds, once it has made the fewest calls.
    seconds: float = 4.0
    fewest_calls: int = ENOUGH_CALLS


FOR_STATISTICS = Effort()
# Enough to see that two functions draw the very same numbers; and to meet a compiled function's rare failure.
FOR_SAME_NUMBERS = Effort(elements=2000, calls=4, seconds=0.1, fewest_calls=4)
FOR_RARE_FAILURES = Effort(elements=4000, seconds=0.3, fewest_calls=4)


def draw_repeatedly(
    call: Callable[[int], list[Value]], first: Sequence[Value], effort: Effort = FOR_STATISTICS
) -> list[Draws]:
    """`call` takes the number of the call. The first call's results count as draws too."""
    sizes = [value.array.size for value in first if value.array is not None and value.array.size] or [
        effort.elements
    ]
    calls = max(effort.calls, effort.elements // (min(sizes) * (1 if min(sizes) > _TINY else 2)))
    calls = max(min(calls, _USUAL_MEMORY // sum(sizes)), min(effort.fewest_calls, _MOST_MEMORY // sum(sizes)))
    results, started = [first], time.process_time()
    for number in range(1, calls):
        results.append(call(number))
        if time.process_time() - started > (
            effort.seconds if number >= effort.fewest_calls else _MOST_SECONDS
        ):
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
