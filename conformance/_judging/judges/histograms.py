"""Two sets of draws, as a report plots them. No verdict depends on this."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from conformance._data.finding import Histogram
from conformance._data.observation import Draws
from conformance._judging.judges.two_samples import summaries_of

_BINS = 20
_ELEMENTS_TRIED = 64
# A summary of a whole call is harder to read than one element, so it has to differ this much more.
_SUMMARY_HANDICAP = 2


@dataclass(frozen=True)
class Quantity:
    """One number per call, on both sides."""

    name: str
    expected: np.ndarray
    got: np.ndarray

    def histogram(self) -> Histogram:
        pooled = np.concatenate([self.expected, self.got])
        finite = np.isfinite(pooled)
        bins, labels = _binned(pooled[finite])
        places = np.full(len(pooled), len(labels))
        places[finite] = bins
        labels += [] if finite.all() else ["not finite"]
        sides = np.split(places, [len(self.expected)])
        return Histogram(self.name, labels, *(np.bincount(s, minlength=len(labels)).tolist() for s in sides))

    def summaries(self) -> tuple[str, str]:
        return _summary(self.name, self.expected), _summary(self.name, self.got)


def most_telling(expected: Draws, got: Draws) -> Quantity:
    """The element, or the summary of a call, whose two distributions are furthest apart."""
    width = min(expected.elements.shape[1], got.elements.shape[1])
    with np.errstate(all="ignore"):
        scored = [(_contrast(quantity), quantity) for quantity in _elements(expected, got, width)]
        scored += [(_contrast(q) / _SUMMARY_HANDICAP, q) for q in _summaries_of_calls(expected, got, width)]
    return max(scored, key=lambda pair: pair[0])[1]


def _elements(expected: Draws, got: Draws, width: int) -> Iterator[Quantity]:
    """Those whose mean or spread differs most."""
    ours, theirs = (side.elements[:, :width].astype("float64") for side in (expected, got))
    gaps = abs(ours.mean(axis=0) - theirs.mean(axis=0)) + abs(ours.std(axis=0) - theirs.std(axis=0))
    scores = np.nan_to_num(gaps / (ours.std(axis=0) + theirs.std(axis=0)))
    for n in np.sort(np.argsort(-scores, kind="stable")[:_ELEMENTS_TRIED]):
        yield Quantity(f"element {n}" if width > 1 else "the value", ours[:, n], theirs[:, n])


def _summaries_of_calls(expected: Draws, got: Draws, width: int) -> Iterator[Quantity]:
    ours, theirs = summaries_of(expected), summaries_of(got)
    yield from (Quantity(name, ours[name], theirs[name]) for name in ours)
    if width > 1:
        sides = (side.elements[:, :width].astype("float64") for side in (expected, got))
        steps = (np.abs(np.diff(elements)).mean(axis=1) for elements in sides)
        yield Quantity("the mean distance between neighbouring elements", *steps)


def shift(got: Draws, expected: Draws) -> float | None:
    """The largest change in the mean of an element, in its standard deviations."""
    if got.elements.shape[1] != expected.elements.shape[1]:
        return None
    with np.errstate(all="ignore"):
        ours, theirs = (side.elements.astype("float64") for side in (expected, got))
        shifts = np.abs(theirs.mean(axis=0) - ours.mean(axis=0)) / ours.std(axis=0)
    return float(shifts[np.isfinite(shifts)].max()) if np.isfinite(shifts).any() else None


def _contrast(quantity: Quantity) -> float:
    """Chi-square, which also weighs a tail that only one side has."""
    pooled = np.concatenate([quantity.expected, quantity.got])
    if np.allclose(pooled, pooled[0], rtol=1e-6, atol=0):  # a constant, but for rounding
        return 0.0
    histogram = quantity.histogram()
    expected, got = (np.array(counts) / sum(counts) for counts in (histogram.expected, histogram.got))
    return float(np.nansum((expected - got) ** 2 / (expected + got)))


def _binned(values: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """The bin of each value, and each bin's label."""
    distinct, bins = np.unique(values, return_inverse=True)
    if len(distinct) <= _BINS:
        return bins, _labels(distinct)
    # The outer bins are open, so that a heavy tail does not squeeze the rest into one bar.
    low, high = np.quantile(values, [0.01, 0.99], method="nearest")
    if low == high:
        low, high = distinct[1], distinct[-1]
    shares = np.linspace(0, 1, _BINS - 1)
    edges = low * (1 - shares) + high * shares
    edges = np.unique(np.round(edges) if np.all(distinct % 1 == 0) else edges)
    names = _labels(edges)
    inner = [f"{start} to {end}" for start, end in pairwise(names)]
    return np.searchsorted(edges, values, side="right"), [f"below {names[0]}", *inner, f"from {names[-1]}"]


def _labels(values: np.ndarray) -> list[str]:
    """With the fewest digits that tell them apart."""
    spellings = ([f"{value + 0:.{digits}g}" for value in values] for digits in range(3, 18))
    return next(labels for labels in spellings if len(set(labels)) == len(labels))


def _summary(name: str, values: np.ndarray) -> str:
    finite = values[np.isfinite(values)]
    lines = [f"{name}, over {len(values)} calls"]
    if finite.size:
        with np.errstate(all="ignore"):
            lines.append(f"mean {finite.mean():.4g}, standard deviation {finite.std():.4g}")
            lines.append(
                f"least {finite.min():.4g}, median {np.median(finite):.4g}, greatest {finite.max():.4g}"
            )
    if others := len(values) - len(finite):
        lines.append(f"{others} not finite")
    return "\n".join(lines)
