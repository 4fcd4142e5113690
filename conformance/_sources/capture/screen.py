"""Looks at every call of one function, cheaply, and picks those that are to be judged."""

import bisect
import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

# The first calls are picked, and then ever rarer ones. Fewer where each takes long to judge, or where a
# sampler is trying points: its function is judged at the posterior.
_FIRST, _FEWER = 8, 2
_RARER = frozenset(4**power for power in range(2, 16))
# Of each way to raise or to be not finite; and of calls after a shared variable was given a new value.
_FIRST_OF_A_KIND, _WITH_NEW_DATA = 32, 128
LARGE = 100_000
# Where functions saturate, overflow or lose their digits.
_MAGNITUDES = (0, 1e-30, 1e-8, 1, 30, 700, 1e8, 1e30)


class Screen:
    def __init__(self, sparing: bool, reads_inputs: bool) -> None:
        self._sparing, self._reads_inputs = sparing, reads_inputs
        self.count = 0
        self._looks: set[object] = set()
        self._kinds: Counter[object] = Counter()
        self._data: Sequence[Any] = ()

    def picks_inputs(self, given: Sequence[Any], data: Sequence[Any]) -> bool:
        """`data` are the values of the shared variables that the function does not update."""
        self.count += 1
        if self.count == 1:
            self._sparing |= any(getattr(value, "size", 0) > LARGE for value in (*given, *data))
        is_due = self._is_due(self.count, _FIRST)
        if not self._reads_inputs:
            return is_due
        looks = {(n, _look_of(value)) for n, value in enumerate(given)}
        if any(old is not new for old, new in zip(self._data, data, strict=False)):
            is_due |= self._is_due(self._counted("new data"), _WITH_NEW_DATA)
        is_due |= not looks <= self._looks
        self._looks |= looks
        self._data = data
        return is_due

    def picks_results(self, floats: Sequence[Any]) -> bool:
        odd = [(n, _oddity(value)) for n, value in enumerate(floats) if not _is_finite(value)]
        return any([self._is_due(self._counted(kind), _FIRST_OF_A_KIND) for kind in odd])  # noqa: C419 (each counts)

    def picks_error(self, error: Exception) -> bool:
        return self._is_due(self._counted(type(error)), _FIRST_OF_A_KIND)

    def _counted(self, kind: object) -> int:
        self._kinds[kind] += 1
        return self._kinds[kind]

    def _is_due(self, number: int, first: int) -> bool:
        return number <= (_FEWER if self._sparing else first) or number in _RARER


def _is_finite(value: Any) -> bool:
    return bool(np.isfinite(value).all()) if getattr(value, "ndim", 0) else math.isfinite(value)


def _oddity(value: Any) -> tuple[bool, ...]:
    array = np.asarray(value)
    return tuple(bool(test(array).any()) for test in (np.isnan, np.isposinf, np.isneginf))


def _look_of(value: Any) -> object:
    """Coarse, so that there are few: the binary digits of each length, the layout, and the range."""
    try:
        array = np.asarray(value) if isinstance(value, np.ndarray | np.generic | int | float | list) else None
    except ValueError:  # a ragged list
        return None
    if array is None or array.dtype.kind not in "biuf":
        return getattr(value, "shape", None)
    ends = (float(array.min()), float(array.max())) if array.size else ()
    return (
        tuple(length.bit_length() for length in array.shape),
        array.flags.c_contiguous,
        array.flags.f_contiguous,
        *(
            (end > 0, bisect.bisect_left(_MAGNITUDES, abs(end))) if math.isfinite(end) else str(end)
            for end in ends
        ),
    )
