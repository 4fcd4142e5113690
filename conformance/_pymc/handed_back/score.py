"""The score test: whether Markov chains follow the density of which this is the gradient.

For a function f that is 0 outside some range, f' + f g has mean 0 under the density, where g is the gradient
of its logarithm. That range leaves out the outermost draws, so tails that were never reached do no harm.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy

from conformance._pymc.handed_back.convergence import effective_size

# Of one fit.
FALSE_ALARM = 1e-5
_LEFT_OUT, _MOST_WHITENED, _CANDIDATES = 0.005, 60, 6
# An error below this, in standard deviations or as a share of the variance, convicts at no length of chain.
_NEGLIGIBLE = 0.05


@dataclass(frozen=True)
class Departure:
    of: Literal["centre", "spread"]
    # None for all coordinates together.
    coordinate: int | None
    # In standard errors. It is positive where the draws lie too high, or spread too widely.
    score: float


def departure(draws: np.ndarray, gradients: np.ndarray) -> Departure | None:
    """Both are by chain, draw and coordinate."""
    chains, length, size = draws.shape
    x, g = draws.reshape(-1, size), gradients.reshape(-1, size)
    centres, spreads = _terms(x, g)
    pooled = [spreads.mean(axis=1)]
    # Where coordinates are correlated, each one's gradient is large and hides much.
    if 1 < size <= min(_MOST_WHITENED, len(x) / 20):
        sizes, axes = np.linalg.eigh(np.corrcoef(x.T))
        if sizes[0] > 1e-12:
            root, scale = (axes * np.sqrt(sizes)) @ axes.T, x.std(axis=0)
            pooled.append(_terms(np.linalg.solve(root, (x / scale).T).T, (g * scale) @ root)[1].mean(axis=1))
    terms = np.column_stack([centres, spreads, *pooled])
    means, deviations = terms.mean(axis=0), terms.std(axis=0) + 1e-300
    effects = np.abs(means) / np.r_[deviations[: 2 * size], np.ones(len(pooled))]
    found = []
    candidates = np.argsort(-effects[: 2 * size])[:_CANDIDATES]
    for n in (n for n in (*candidates, *range(2 * size, terms.shape[1])) if effects[n] > _NEGLIGIBLE):
        count = min(effective_size(terms[:, n].reshape(chains, length), "mean"), len(x))
        score = -means[n] / deviations[n] * np.sqrt(count)
        # Half of the false alarms are for single coordinates. The effective size is itself an estimate.
        tests = 2 * (2 * size if n < 2 * size else len(pooled))
        if 2 * scipy.stats.t.sf(abs(score), count / 4) < FALSE_ALARM / tests:
            found.append(
                Departure(
                    "centre" if n < size else "spread", int(n % size) if n < 2 * size else None, float(score)
                )
            )
    return max(found, key=lambda one: abs(one.score), default=None)


def _terms(x: np.ndarray, g: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With f a window over the range, and with f that window times the distance from the median."""
    low, middle, high = np.quantile(x, [_LEFT_OUT, 0.5, 1 - _LEFT_OUT], axis=0)
    position = (2 * x - low - high) / (high - low)
    inside = np.abs(position) < 1
    window, slope = (1 - position**4) * inside, -8 * position**3 / (high - low) * inside
    of_centre = slope + window * g
    return of_centre, window + (x - middle) * of_centre
