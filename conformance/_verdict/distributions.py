"""Whether two sets of draws come from one distribution.

Each test compares one number per call, computed in the same way for both sides. Calls are independent,
so the false-alarm rate holds for any distribution and any dependence between the elements of a call.
"""

from collections.abc import Iterator

import numpy as np

from conformance._model.observation import Bounds, Draws

# For one result, shared equally among all its tests.
FALSE_ALARM_RATE = 1e-8
# With fewer calls than this, only gross differences could show.
ENOUGH_DRAWS = 200
_SINGLE_ELEMENTS = 8
# A test of the tail looks at this many of the most extreme calls.
_TAIL_LENGTHS = (34, 40, 48, 64, 96, 160, 320)
_BULK_TESTS, _TAIL_STATISTICS = _SINGLE_ELEMENTS + 6, 6
_RATE_PER_TEST = FALSE_ALARM_RATE / (_BULK_TESTS + 2 * _TAIL_STATISTICS * len(_TAIL_LENGTHS))


def impossible_draw(got: Draws, expected: Draws, support: Bounds, dtype: str) -> str | None:
    """A single element that this random variable cannot give. No statistics are needed for it."""
    floats = np.dtype(dtype).kind == "f"
    # Far enough from overflow that no tail reaches it.
    moderate = float(np.finfo(dtype).max) ** 0.2 if floats else np.inf
    well_behaved = not expected.not_finite.any() and np.all(
        np.maximum(expected.greatest, -expected.least) < moderate
    )
    if well_behaved and got.not_finite.any():
        return f"{got.not_finite.sum():.0f} of {got.size.sum():.0f} draws are NaN or infinite"
    rounding = 16 * float(np.finfo(dtype).eps) if floats else 0.0
    if got.least.min() < support.low - rounding * np.nan_to_num(abs(support.low)):
        return f"a draw is {got.least.min():g}, below the least possible value {support.low:g}"
    if got.greatest.max() > support.high + rounding * np.nan_to_num(abs(support.high)):
        return f"a draw is {got.greatest.max():g}, above the greatest possible value {support.high:g}"
    return None


def difference(got: Draws, expected: Draws) -> str | None:
    pooled, count = _pooled(got, expected), len(got.size)
    limit = np.sqrt(np.log(2 / _RATE_PER_TEST) * (1 / count + 1 / len(expected.size)) / 2)
    with np.errstate(all="ignore"):
        for name, statistic in _bulk_statistics(pooled):
            gap = _largest_gap(statistic[:count], statistic[count:])
            if gap > limit:
                measured = f"Kolmogorov-Smirnov distance {gap:.2f}, limit {limit:.2f}"
                return f"{name} has another distribution ({measured})"
        for name, statistic in _tail_statistics(pooled):
            if counts := _lopsided_tail(_ordered(statistic), count):
                return (
                    f"{counts[0]} of {count} calls have {name}, "
                    f"where {counts[1]} of {len(expected.size)} were expected to"
                )
    return None


def shift(got: Draws, expected: Draws) -> float | None:
    """The largest change in the mean of an element, in its standard deviations."""
    if got.elements.shape[1] != expected.elements.shape[1]:
        return None
    with np.errstate(all="ignore"):
        shifts = np.abs(got.elements.mean(axis=0) - expected.elements.mean(axis=0)) / expected.elements.std(
            axis=0
        )
    return float(shifts[np.isfinite(shifts)].max()) if np.isfinite(shifts).any() else None


def _pooled(got: Draws, expected: Draws) -> Draws:
    width = max(got.elements.shape[1], expected.elements.shape[1])
    elements = [
        np.pad(side.elements, [(0, 0), (0, width - side.elements.shape[1])], constant_values=np.nan)
        for side in (got, expected)
    ]
    fields = ("size", "not_finite", "least", "greatest", "mean")
    summaries = (np.concatenate([getattr(got, name), getattr(expected, name)]) for name in fields)
    return Draws(np.concatenate(elements), *summaries)


def _ordered(values: np.ndarray) -> np.ndarray:
    """NaN and the infinities as numbers that sort apart from all others."""
    return np.nan_to_num(values, nan=3e300, posinf=2e300, neginf=-2e300)


def _bulk_statistics(pooled: Draws) -> Iterator[tuple[str, np.ndarray]]:
    yield "the size", pooled.size
    yield "the number of elements that are not finite", pooled.not_finite
    elements = _ordered(pooled.elements.T)
    for n, element in enumerate(elements[:_SINGLE_ELEMENTS]):
        yield f"element {n}", element
    if len(elements) > 1:
        ranks = np.array([_centred_ranks(element) for element in elements])
        yield "the location of the elements", ranks.mean(axis=0)
        yield "the scale of the elements", np.abs(ranks).mean(axis=0)
        yield "the dependence between neighbouring elements", (ranks[1:] * ranks[:-1]).mean(axis=0)
    if pooled.size.max() > len(elements):
        yield "the mean of the elements", _ordered(pooled.mean)


def _tail_statistics(pooled: Draws) -> Iterator[tuple[str, np.ndarray]]:
    yield "elements that are NaN or infinite", pooled.not_finite
    yield "an element far above the rest", pooled.greatest
    yield "an element far below the rest", -pooled.least
    if pooled.elements.shape[1]:
        # On one scale, or the widest element would hide the tails of the others.
        elements = _ordered(pooled.elements)
        low, middle, high = np.quantile(elements, [0.05, 0.5, 0.95], axis=0)
        scale = np.maximum(high - low, 1e6 * _slack(middle) * (high - low <= 4 * _slack(middle)))
        scores = np.where(np.isfinite(pooled.elements), (elements - middle) / scale, 0)
        yield "an element far in its upper tail", scores.max(axis=1) + 1
        yield "an element far in its lower tail", -scores.min(axis=1) + 1
        yield "an element far in either tail", np.abs(scores).max(axis=1) + 1


def _lopsided_tail(statistic: np.ndarray, count: int) -> tuple[int, int] | None:
    """How many of the most extreme calls each side has, if one has more than chance allows."""
    descending, share = np.sort(statistic)[::-1], count / len(statistic)
    sides = statistic[:count], statistic[count:]
    for threshold in (descending[length - 1] for length in _TAIL_LENGTHS if length < len(descending)):
        for n, expected_share in enumerate((share, 1 - share)):
            many = int(np.sum(sides[n] >= threshold))
            # Rounding counts against the alarm.
            few = int(np.sum(sides[1 - n] >= threshold - 10 * _slack(threshold)))
            if _chance_of_at_least(many, many + few, expected_share) < _RATE_PER_TEST:
                return (few, many) if n else (many, few)
    return None


def _chance_of_at_least(count: int, total: int, share: float) -> float:
    """Hoeffding's bound, which also holds for drawing without replacement."""
    if count <= share * total:
        return 1.0
    parts = (count, share), (total - count, 1 - share)
    return float(np.exp(-sum(n * np.log(n / total / p) for n, p in parts if n)))


def _slack(values: np.ndarray) -> np.ndarray:
    """Rounding must not separate two draws of a constant."""
    return 1e-6 * np.abs(values) + 1e-12


def _share(ascending: np.ndarray, below: np.ndarray) -> np.ndarray:
    """Several times faster where `below` is sorted too."""
    return np.searchsorted(ascending, below, side="right") / len(ascending)


def _centred_ranks(values: np.ndarray) -> np.ndarray:
    order, ranks = np.argsort(values), np.empty(len(values))
    ascending, slack = values[order], _slack(values[order])
    ranks[order] = (_share(ascending, ascending - slack) + _share(ascending, ascending + slack)) / 2 - 0.5
    return ranks


def _largest_gap(first: np.ndarray, second: np.ndarray) -> float:
    first, second = np.sort(first), np.sort(second)
    return max(
        float(np.max(_share(a, a) - _share(b, a + _slack(a)))) for a, b in ((first, second), (second, first))
    )
