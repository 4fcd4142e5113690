"""Whether two sets of draws come from one distribution.

Every test counts the calls in which some event occurs, and asks if one side has more of them than chance
allows. Events are defined from both sides pooled, and calls are independent. So the count is hypergeometric,
whatever the distribution and the dependence within a call, and the false-alarm rate is a bound.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from conformance._data.observation import Draws

# For one result. Single elements, summaries of a call and pairs each get a third, shared among their tests.
FALSE_ALARM_RATE = 1e-8
_RATE_PER_FAMILY = FALSE_ALARM_RATE / 3
# Events are: to be among this many of the most extreme calls, or to lie beyond one of these quantiles.
_TAIL_LENGTHS = (34, 40, 48, 64, 96, 160, 320)
_QUANTILES = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5)
# A result with at most this many distinct values also has an event for each.
_CATEGORIES = 32
# Up to these many elements, every pair is tried: first on magnitudes too, then on sides of the median alone.
_PAIRS_OF_MAGNITUDES, _PAIRS_OF_SIDES = 1500, 12_000
_BLOCK = 1024


def summaries_of(draws: Draws) -> dict[str, np.ndarray]:
    """One number per call for each."""
    elements = draws.elements.astype("float64", copy=False)
    finite = np.isfinite(elements)
    count = finite.sum(axis=1)
    with np.errstate(all="ignore"):
        return {
            "the size": draws.size,
            "the number of elements that are not finite": draws.size - count,
            "the greatest element": elements.max(axis=1, where=finite, initial=-np.inf),
            "the least element": elements.min(axis=1, where=finite, initial=np.inf),
            "the mean of the elements": elements.sum(axis=1, where=finite) / np.maximum(count, 1),
        }


@dataclass(frozen=True)
class Pooled:
    """A column for each quantity and a row for each call, of which the first `count` are the backend's."""

    label: str
    columns: np.ndarray
    count: int
    # Relative. Rounding must not separate two draws of a constant.
    rounding: float
    sides: tuple[Draws, ...] = ()

    @classmethod
    def of(cls, label: str, got: Draws, expected: Draws, precision: str) -> "Pooled":
        columns = np.full(
            (got.calls + expected.calls, max(s.elements.shape[1] for s in (got, expected))), np.nan
        )
        columns[: got.calls, : got.elements.shape[1]] = got.elements
        columns[got.calls :, : expected.elements.shape[1]] = expected.elements
        floats: list[Any] = [
            precision,
            *(s.elements.dtype for s in (got, expected) if s.elements.dtype.kind == "f"),
        ]
        rounding = max(1e-10, *(8 * float(np.finfo(dtype).eps) for dtype in floats))
        return cls(label, _ordered(columns), got.calls, rounding, (got, expected))

    @cached_property
    def ascending(self) -> np.ndarray:
        return np.sort(self.columns, axis=0)

    def quantile(self, share: float) -> np.ndarray:
        return self.ascending[int(share * (len(self.columns) - 1))]

    def slack(self, values: np.ndarray) -> np.ndarray:
        return self.rounding * (np.abs(values) + 1e-6)

    def counts(self, events: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.count_nonzero(events[: self.count], axis=0), np.count_nonzero(events[self.count :], axis=0)

    @property
    def calls(self) -> tuple[int, int]:
        return self.count, len(self.columns) - self.count


def difference(own: Pooled, others: Sequence[Pooled] = ()) -> str | None:
    """In one element, in a pair of them, or in a summary of a call. The plainest to read comes first."""
    several = own.columns.shape[1] > 1
    with np.errstate(all="ignore"):
        found = _in_columns(own, lambda n: f"element {n}" if several else "the value")
        return found or _in_pairs(own, others) or _in_summaries(own)


def _in_summaries(pooled: Pooled) -> str | None:
    summaries = dict(_summaries(pooled))
    columns = _ordered(np.column_stack(list(summaries.values())))
    return _in_columns(Pooled("", columns, pooled.count, pooled.rounding), lambda n: list(summaries)[n])


def _in_pairs(own: Pooled, others: Sequence[Pooled]) -> str | None:
    """Between any two elements of `own`, or one of them and one of another result."""
    results = [own, *others]
    widths = [result.columns.shape[1] for result in results]
    if not widths[0] or sum(widths) < 2:
        return None
    kinds = [_sides, _magnitudes][: 1 + (sum(widths) <= _PAIRS_OF_MAGNITUDES)]
    marks = np.concatenate([kind(result) for result in results for kind in kinds], axis=1)
    ours, total = widths[0] * len(kinds), marks.shape[1]

    def name(column: int) -> str:
        for result, width in zip(results, widths, strict=True):
            if column < width * len(kinds):
                return f"element {column % width}" + ("" if result is own else f" of {result.label}")
            column -= width * len(kinds)
        raise IndexError(column)

    pairs = _all_pairs(marks, ours, own) if total <= _PAIRS_OF_SIDES else _likely_pairs(marks, ours, own)
    for first, second, (got, expected) in pairs:
        same_element = second < ours and (first - second) % widths[0] == 0
        rate = _RATE_PER_FAMILY / (2 * ours * total)
        lopsided = _is_lopsided(got, expected, own.calls, rate) or _is_lopsided(
            expected, got, own.calls[::-1], rate
        )
        if lopsided and not same_element:
            return (
                f"{name(first)} and {name(second)} depend on each other in another way: they fall alike in "
                f"{got} of {own.calls[0]} calls, where {expected} of {own.calls[1]} were expected to"
            )
    return None


def _summaries(pooled: Pooled) -> Iterator[tuple[str, np.ndarray]]:
    got, expected = map(summaries_of, pooled.sides)
    yield from ((name, np.concatenate([got[name], expected[name]])) for name in got)
    elements = pooled.columns
    if not elements.shape[1]:
        return
    # On one scale, or the widest element would hide the others.
    ranks = np.zeros(elements.shape, "int8")
    for threshold in map(pooled.quantile, np.arange(1, 16) / 16):
        ranks += elements > threshold + pooled.slack(threshold)
        ranks -= elements < threshold - pooled.slack(threshold)
    yield "the mean rank of the elements", ranks.mean(axis=1)
    yield "the spread of the elements' ranks", np.square(ranks, dtype="int16").mean(axis=1)
    products = np.multiply(ranks[:, 1:], ranks[:, :-1], dtype="int16")
    yield "the product of neighbouring elements' ranks", products.sum(axis=1)
    low, middle, high = map(pooled.quantile, (0.05, 0.5, 0.95))
    varies = high - low > 1e3 * pooled.slack(middle)
    scores = np.where(varies & (np.abs(elements) < 1e300), (elements - middle) / (high - low), 0).round(3)
    yield "the greatest score of an element", scores.max(axis=1)
    yield "the least score of an element", scores.min(axis=1)
    yield "the furthest score of an element", np.abs(scores).max(axis=1)
    for value in _categories(pooled):
        yield f"the number of elements that are {value:g}", np.count_nonzero(elements == value, axis=1)


def _categories(pooled: Pooled) -> np.ndarray:
    """The values of a discrete result. A rare one in the middle hardly moves a quantile."""
    if np.any(pooled.columns % 1) or len(values := np.unique(pooled.columns)) > _CATEGORIES:
        return np.zeros(0)
    return values


def _in_columns(pooled: Pooled, name: Callable[[int], str]) -> str | None:
    columns, ascending = pooled.columns, pooled.ascending
    if not columns.size:
        return None
    wanted = {*_TAIL_LENGTHS, *(max(1, int(share * len(columns))) for share in _QUANTILES)}
    lengths, categories = (
        sorted((n for n in wanted if 2 * n <= len(columns)), reverse=True),
        _categories(pooled),
    )
    rate = _RATE_PER_FAMILY / (2 * columns.shape[1] * max(1, 2 * len(lengths) + len(categories)))

    def events() -> Iterator[tuple[str, np.ndarray, np.ndarray, np.ndarray]]:
        """The words, the thresholds, the event, and the event with room for rounding."""
        for low, high in ((ascending[n - 1], ascending[-n]) for n in lengths):
            yield "at least ", high, columns >= high, columns >= high - pooled.slack(high)
            yield "at most ", low, columns <= low, columns <= low + pooled.slack(low)
        for value in categories:
            yield "", np.full(columns.shape[1], value), columns == value, columns == value

    for words, thresholds, event, widened in events():
        strict, wide = pooled.counts(event), pooled.counts(widened)
        for side in (0, 1):
            # Rounding counts against the alarm.
            many, few, calls = strict[side], wide[1 - side], pooled.calls[:: 1 - 2 * side]
            n = int(np.argmax(_scores(many, few, calls)))
            if _is_lopsided(int(many[n]), int(few[n]), calls, rate):
                got, expected = (few[n], many[n]) if side else (many[n], few[n])
                value = _NOT_FINITE.get(thresholds[n]) or f"{words}{thresholds[n]:.4g}"
                return (
                    f"{name(n)} has another distribution: it is {value} in {got} of {pooled.calls[0]} calls, "
                    f"where {expected} of {pooled.calls[1]} were expected to"
                )
    return None


def _sides(pooled: Pooled) -> np.ndarray:
    """Whether an element is above its median, with ties on the side that makes the halves more even."""
    middle = pooled.quantile(0.5)
    above, below = (
        pooled.columns > middle + pooled.slack(middle),
        pooled.columns < middle - pooled.slack(middle),
    )
    return np.where(above.sum(axis=0) >= below.sum(axis=0), above, ~below)


def _magnitudes(pooled: Pooled) -> np.ndarray:
    """Whether an element is outside its quartiles. Elements that share a scale depend only in this."""
    low, high = pooled.quantile(0.25), pooled.quantile(0.75)
    return (pooled.columns < low - pooled.slack(low)) | (pooled.columns > high + pooled.slack(high))


# Two columns, and on each side the number of calls in which their marks are alike.
Pairs = Iterator[tuple[int, int, tuple[int, int]]]


def _all_pairs(marks: np.ndarray, ours: int, own: Pooled) -> Pairs:
    """For each block of the first `ours` columns, its most lopsided pair with any later column."""
    sides = [np.where(side, np.float32(1), np.float32(-1)) for side in np.split(marks, [own.count])]
    for start in range(0, ours, _BLOCK):
        block = slice(start, min(start + _BLOCK, ours))
        got, expected = ((len(side) + side[:, block].T @ side[:, start:]) / 2 for side in sides)
        row, column = np.unravel_index(np.argmax(np.abs(_scores(got, expected, own.calls))), got.shape)
        yield start + int(row), start + int(column), (int(got[row, column]), int(expected[row, column]))


def _likely_pairs(marks: np.ndarray, ours: int, own: Pooled) -> Pairs:
    """With so many pairs and so few calls, only near copies could show. Sorting brings those together."""
    for start in range(0, len(marks) - 20, 10):
        stretch = marks[start : start + 20]
        order = np.argsort(2 ** np.arange(20) @ (stretch ^ stretch[0]), kind="stable")
        first, second = np.sort([order[:-1], order[1:]], axis=0)[:, np.minimum(order[:-1], order[1:]) < ours]
        got, expected = own.counts(marks[:, first] == marks[:, second])
        n = np.argmax(np.abs(_scores(got, expected, own.calls)))
        yield int(first[n]), int(second[n]), (int(got[n]), int(expected[n]))


def _scores(many: np.ndarray, few: np.ndarray, calls: tuple[int, ...]) -> np.ndarray:
    """Only to find the count that is worth the exact test."""
    share = (many + few) / sum(calls)
    return (many / calls[0] - few / calls[1]) / np.sqrt(share * (1 - share) + 1e-9)


def _is_lopsided(many: int, few: int, calls: tuple[int, ...], rate: float) -> bool:
    """Whether the first side's share of the events is as large with a chance below `rate`."""
    # The hypergeometric terms fall ever faster, so a geometric series bounds their sum.
    ratio = (calls[0] - many) * few / ((many + 1) * (calls[1] - few + 1))
    first = _log_choose(calls[0], many) + _log_choose(calls[1], few) - _log_choose(sum(calls), many + few)
    return ratio < 1 and first - math.log1p(-ratio) < math.log(rate)


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


_NOT_FINITE: dict[Any, str] = {3e300: "NaN", 2e300: "infinite", -2e300: "minus infinity"}


def _ordered(values: np.ndarray) -> np.ndarray:
    """NaN and the infinities as numbers that sort apart from all others."""
    return np.nan_to_num(values.astype("float64", copy=False), nan=3e300, posinf=2e300, neginf=-2e300)
