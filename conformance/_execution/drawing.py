"""Gathers many calls of a random graph, with every element of each call read."""

import time
from collections.abc import Callable, Sequence

import numpy as np

from conformance._model.observation import Draws, Value

# A small result is drawn more often, so that its tails are seen as well as those of a large one.
_ELEMENTS, _LEAST_CALLS = 48_000, 1000
# Up to this size, half as many elements tell as much, since each element's own scale is then well known.
_TINY = 3
_COLUMNS = 1000
_SECONDS = 4.0


def draw_repeatedly(call: Callable[[int], list[Value]], first: Sequence[Value]) -> list[Draws]:
    """`call` takes the number of the call. The first call's results count as draws too."""
    sizes = [value.array.size for value in first if value.array is not None and value.array.size]
    size = min(sizes, default=_ELEMENTS)
    calls = max(_LEAST_CALLS, _ELEMENTS // (size if size > _TINY else 2 * size))
    gatherers = [_Gatherer() for _ in first]
    deadline = time.process_time() + _SECONDS
    for number in range(calls):
        for gatherer, value in zip(gatherers, call(number) if number else first, strict=True):
            gatherer.add(value.array)
        if time.process_time() > deadline:
            break
    return [gatherer.draws() for gatherer in gatherers]


class _Gatherer:
    def __init__(self) -> None:
        self._kept: list[np.ndarray] = []
        # By call, where the result is too large to keep whole.
        self._summaries: dict[int, np.ndarray] = {}

    def add(self, array: np.ndarray | None) -> None:
        flat = np.zeros(0) if array is None else array.real.ravel()
        if flat.size > _COLUMNS:
            self._summaries[len(self._kept)] = _summarise(flat[None].astype("float64"), [flat.size])[0]
            flat = flat[np.linspace(0, flat.size - 1, _COLUMNS).astype(int)]
        self._kept.append(flat)

    def draws(self) -> Draws:
        sizes = [row.size for row in self._kept]
        elements = np.full((len(sizes), max(sizes)), np.nan)
        for target, row in zip(elements, self._kept, strict=True):
            target[: row.size] = row
        summaries = _summarise(elements, sizes)
        for call, summary in self._summaries.items():
            summaries[call] = summary
        return Draws(elements, *summaries.T)


def _summarise(rows: np.ndarray, sizes: Sequence[int]) -> np.ndarray:
    """For each row, the fields of `Draws` that follow `elements`."""
    finite = np.isfinite(rows)
    count = finite.sum(axis=1)
    return np.column_stack(
        [
            sizes,
            np.array(sizes) - count,
            rows.min(axis=1, where=finite, initial=np.inf),
            rows.max(axis=1, where=finite, initial=-np.inf),
            rows.sum(axis=1, where=finite) / np.maximum(count, 1),
        ]
    )
