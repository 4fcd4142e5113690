"""Whether draws follow a density. Each test gives what is off, or None."""

import math
from collections.abc import Callable

import numpy as np
import scipy

from conformance._pymc.variables.opinions import number

# Of one test on right draws. A check makes some hundreds, each with its own fixed seed.
_FALSE_ALARM = 1e-8
_STEPS, _LEAST_ACCEPTED = 12, 0.02
_COORDINATES, _FEWEST = 40, 200


class CannotTell(Exception):
    """The test has no power here."""


def shares_between(below: np.ndarray, up_to: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Of right draws they are uniform from 0 to 1, for counts and atoms too."""
    return below + rng.uniform(size=below.shape) * (up_to - below)


def go_together(shares: np.ndarray, others: np.ndarray) -> bool:
    """Whether those in the same place lie on the same side of the middle too often, or too seldom."""
    common = tuple(map(slice, map(min, shares.shape, others.shape)))
    sides = np.sign((shares[common] - 0.5) * (others[common] - 0.5))
    same, opposite = int((sides > 0).sum()), int((sides < 0).sum())
    return bool(2 * scipy.stats.binom.cdf(min(same, opposite), same + opposite, 0.5) < _FALSE_ALARM)


def off_the_cdf(below: np.ndarray, up_to: np.ndarray) -> str | None:
    """By call and element: the chance of less than each draw, and of that draw or less."""
    shares = shares_between(below, up_to, np.random.default_rng(0))
    shares = shares[:, ~np.isnan(shares).any(axis=0)]
    if not shares.size:
        raise CannotTell("its cdf cannot be computed at these parameters")
    calls, elements = shares.shape
    if impossible := int((np.minimum(up_to, 1 - below) < _FALSE_ALARM / shares.size / 100).sum()):
        return f"{impossible} of {below.size} draws lie where it has no mass"
    scores = scipy.special.ndtri(np.clip(shares, 1e-16, 1 - 1e-16))
    if scipy.stats.kstest(shares.ravel(), "uniform").pvalue < _FALSE_ALARM or _is_unlikely(scores):
        ordered = np.sort(shares, axis=None)
        n = int(np.abs(ordered - np.linspace(0, 1, ordered.size)).argmax())
        return f"{n / ordered.size:.1%} of {ordered.size} draws lie below its {ordered[n]:.1%} quantile"
    limit = -scipy.special.ndtri(_FALSE_ALARM / 2 / elements)
    if abs(means := scores.mean(axis=0)).max() * math.sqrt(calls) > limit:
        return f"the draws of one element are off by {number(abs(means).max())} standard deviations"
    if elements > 1 and _is_unlikely(scores.mean(axis=1) * math.sqrt(elements)):
        return "the draws of its elements depend on one another"
    return None


def _is_unlikely(scores: np.ndarray) -> bool:
    """For independent standard normals, by their mean and their spread."""
    squares, count = float((scores**2).sum()), scores.size
    tails = scipy.special.chdtr(count, squares), scipy.special.chdtrc(count, squares)
    return min(*tails, scipy.special.ndtr(-abs(scores.mean()) * math.sqrt(count))) < _FALSE_ALARM


def off_the_density(
    draws: np.ndarray,
    log_density: Callable[[np.ndarray, np.ndarray], np.ndarray],
    coordinates: Callable[[np.ndarray], np.ndarray] = lambda values: values,
) -> str | None:
    """For vectors. Metropolis steps leave the law of the draws as it is only if they follow the density.

    A step is the difference of two other draws, so it keeps to a simplex or a fixed sum.
    `log_density` takes values, and the positions of the draws that they stem from.
    """
    if len(draws) < _FEWEST:
        raise CannotTell("it is too large or too slow to be drawn often enough")
    rng, is_count = np.random.default_rng(0), draws.dtype.kind in "iub"
    draws = draws.astype("float64")
    pool, start = draws[: len(draws) // 4], draws[len(draws) // 4 :]
    rows = np.arange(len(pool), len(draws))
    first = log_density(start, rows).reshape(len(start), -1)
    kept = np.isfinite(first).all(axis=1)
    # A draw that has only rounded onto an edge of the support is inside it after a tiny step inwards.
    if not kept.all():
        inwards = start[~kept] + 1e-5 * (start[kept].mean(axis=0) - start[~kept]) * (not is_count)
        least = 1e-12 * np.abs(inwards).max() * (not is_count)
        inwards = np.where(np.abs(inwards) < least, least, inwards)
        has_none = ~(log_density(inwards, rows[~kept]) > -math.inf) if kept.any() else ~(first > -math.inf)
        if (outside := int(has_none.reshape(len(inwards), -1).any(axis=1).sum())) > len(start) / 200:
            return f"{outside} of {len(start)} draws have no density"
    if kept.mean() < 0.99:
        raise CannotTell("too many of its draws round onto an edge of its support")
    members = first.shape[1]
    start, first = start[kept], first[kept]
    now, height, accepted = start.copy(), first.copy(), 0.0
    size = 1 if is_count else 1.7 / math.sqrt(start[0].size / members)
    for step in range(_STEPS):
        one, other = rng.integers(len(pool), size=(2, len(now)))
        proposed = now + (pool[one] - pool[other]) * (size if is_count or step % 2 else size / 3)
        new = log_density(proposed, rows[kept]).reshape(height.shape)
        taken = np.isfinite(new) & (np.log(rng.uniform(size=new.shape)) < new - height)
        now = np.where(np.repeat(taken, now[0].size // members, axis=1).reshape(now.shape), proposed, now)
        height, accepted = np.where(taken, new, height), accepted + taken.mean() / _STEPS
    if accepted < _LEAST_ACCEPTED:
        raise CannotTell("no test of its draws has any power")
    flat = [coordinates(values).reshape(len(values), -1) for values in (pool, start, now)]
    centre, scale = np.median(flat[0], axis=0), scipy.stats.iqr(flat[0], axis=0) + 0.1 * flat[0].std(axis=0)
    typical = np.median(first, axis=0), first.std(axis=0)
    before, after = (
        _summaries(
            (values - centre) / np.where(scale > 0, scale, 1), (heights - typical[0]) / (typical[1] + 1)
        )
        for values, heights in ((flat[1], first), (flat[2], height))
    )
    for name in before:
        moves = after[name] - before[name]
        scores = np.abs(moves.sum(axis=0)) / np.sqrt((moves**2).sum(axis=0) + 1e-6)
        if scores.max(initial=0) > -scipy.special.ndtri(_FALSE_ALARM / 2 / max(scores.size, 1)):
            return f"among {len(start)} draws, {name} not what the density says"
    return None


def _summaries(values: np.ndarray, heights: np.ndarray) -> dict[str, np.ndarray]:
    """Bounded, so that heavy tails do no harm."""
    bounded = np.arctan(values[:, np.unique(np.linspace(0, values.shape[1] - 1, _COORDINATES).astype(int))])
    pairs = np.triu_indices(min(bounded.shape[1], 10), 1)
    return {
        "the typical log-density is": np.arctan(heights),
        "the centre of an element is": bounded,
        "the spread of an element is": bounded**2,
        "the dependence of two elements is": bounded[:, pairs[0]] * bounded[:, pairs[1]],
    }
