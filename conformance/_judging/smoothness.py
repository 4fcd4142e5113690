"""Keeps of a sample's zeros and ties those at which a function has a derivative."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

# From arguments to all the results, laid end to end. It raises outside its domain.
Function = Callable[[Sequence[Any]], np.ndarray]
# The two sides' slopes differ by a step's worth at a smooth point, and by far more at a kink.
_STEP, _KINK = 1e-6, 1e-3
_MOST_ELEMENTS = 24


def made_smooth(
    function: Function, special: list[Any], ordinary: list[Any], moved: Sequence[int]
) -> list[Any]:
    """From the ordinary arguments, each special element is taken in turn, unless it brings a kink.

    `moved` are the positions of the arguments that the derivative is taken in.
    """
    arguments, rng = [*ordinary], np.random.RandomState(0)
    dense = [n for n, value in enumerate(special) if isinstance(value, np.ndarray)]
    directions = [
        {
            n: rng.choice([-1, 1], special[n].shape) * rng.uniform(0.5, 1, special[n].shape)
            for n in moved
            if n in dense
        }
        for _ in range(2)
    ]
    if all(_is_smooth(function, special, direction) for direction in directions):
        return special
    for n in dense:
        for place in np.flatnonzero(special[n] != ordinary[n])[:_MOST_ELEMENTS]:
            tried = [*arguments[:n], arguments[n].copy(), *arguments[n + 1 :]]
            tried[n].flat[place] = special[n].flat[place]
            if all(_is_smooth(function, tried, direction) for direction in directions):
                arguments = tried
    return arguments


def _is_smooth(function: Function, arguments: list[Any], direction: dict[int, np.ndarray]) -> bool:
    def at(length: float) -> np.ndarray:
        offsets = {n: (length * way).astype(arguments[n].dtype) for n, way in direction.items()}
        return function(
            [np.asarray(value + offsets[n]) if n in offsets else value for n, value in enumerate(arguments)]
        )

    # A step that float32 can take.
    step = _STEP if all(arguments[n].dtype == "float64" for n in direction) else _KINK / 8
    try:
        left, centre, right = at(-step), at(0), at(step)
        falls, rises = (centre - left) / step, (right - centre) / step
    except Exception:
        return False
    return bool((np.abs(rises - falls) <= _KINK * (1 + np.minimum(np.abs(rises), np.abs(falls)))).all())
