"""Whether two sets of draws come from one distribution."""

from collections.abc import Iterator

import numpy as np

# Per statistic. A result has at most 12, so a false alarm takes about 10**8 comparisons.
FALSE_ALARM_RATE = 1e-9
# With fewer calls than this, only gross differences could show.
ENOUGH_DRAWS = 200
_SINGLE_ELEMENTS = 8


def difference(got: np.ndarray, expected: np.ndarray) -> str | None:
    """Two-sample Kolmogorov-Smirnov tests on statistics of each call. Rows are calls."""
    width = max(got.shape[1], expected.shape[1])
    pooled = np.concatenate(
        [
            np.pad(rows, [(0, 0), (0, width - rows.shape[1])], constant_values=np.nan)
            for rows in (got, expected)
        ]
    )
    pooled = np.nan_to_num(pooled, nan=3e300, posinf=2e300, neginf=-2e300)
    count = len(got)
    limit = np.sqrt(np.log(2 / FALSE_ALARM_RATE) * (1 / count + 1 / len(expected)) / 2)
    for name, statistic in _statistics(pooled):
        gap = _largest_gap(statistic[:count], statistic[count:])
        if gap > limit:
            return (
                f"{name} has another distribution (Kolmogorov-Smirnov distance {gap:.2f}, limit {limit:.2f})"
            )
    return None


def _statistics(pooled: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    yield "the size", pooled[:, 0]
    elements = pooled[:, 1:].T
    for n, element in enumerate(elements[:_SINGLE_ELEMENTS]):
        yield f"element {n}", element
    if len(elements) > 1:
        # Ranks in the pooled draws treat both sides alike, so the test stays exact for any distribution.
        ranks = np.array([(_share(e, e - _slack(e)) + _share(e, e + _slack(e))) / 2 - 0.5 for e in elements])
        yield "the location of the elements", ranks.mean(axis=0)
        yield "the scale of the elements", np.abs(ranks).mean(axis=0)
        yield "the dependence between neighbouring elements", (ranks[1:] * ranks[:-1]).mean(axis=0)


def _slack(values: np.ndarray) -> np.ndarray:
    """Rounding must not separate two draws of a constant."""
    return 1e-6 * np.abs(values) + 1e-12


def _share(values: np.ndarray, below: np.ndarray) -> np.ndarray:
    return np.searchsorted(np.sort(values), below, side="right") / len(values)


def _largest_gap(first: np.ndarray, second: np.ndarray) -> float:
    return max(
        float(np.max(_share(a, a) - _share(b, a + _slack(a)))) for a, b in ((first, second), (second, first))
    )
