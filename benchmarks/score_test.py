"""How often the score test convicts right chains, and how often it convicts those of another density.

The chains are made without a sampler: an autoregressive normal series is mapped onto each distribution.
"""

import argparse
import sys
from collections.abc import Callable

import numpy as np
import scipy

from conformance._pymc.handed_back.convergence import convergence_of
from conformance._pymc.handed_back.score import departure

Array = np.ndarray
_CHAINS, _DRAWS = 2, 500


def _funnel(z: Array) -> Array:
    return np.concatenate([1.5 * z[..., :1], np.exp(1.5 * z[..., :1]) * z[..., 1:]], axis=-1)


def _slope_of_funnel(x: Array) -> Array:
    top, rest = x[..., :1], x[..., 1:]
    of_top = -top / 1.5**2 + (rest**2 * np.exp(-2 * top) - 1).sum(axis=-1, keepdims=True)
    return np.concatenate([of_top, -rest * np.exp(-2 * top)], axis=-1)


_FACTOR = np.linalg.cholesky(0.99 + 0.01 * np.eye(3))
# By name: the number of coordinates, the draws from standard normals, and the gradient of the log-density.
TARGETS: dict[str, tuple[int, Callable[[Array], Array], Callable[[Array], Array]]] = {
    "normal": (2, lambda z: z, lambda x: -x),
    "200 normals": (200, lambda z: z, lambda x: -x),
    "correlated": (3, lambda z: z @ _FACTOR.T, lambda x: -x @ np.linalg.inv(_FACTOR @ _FACTOR.T)),
    "Cauchy": (10, lambda z: np.tan(np.pi * (scipy.special.ndtr(z) - 0.5)), lambda x: -2 * x / (1 + x**2)),
    "log of Gamma(0.2)": (
        3,
        lambda z: np.log(scipy.special.gammaincinv(0.2, scipy.special.ndtr(z))),
        lambda x: 0.2 - np.exp(x),
    ),
    "uniform": (3, scipy.special.ndtr, lambda x: 0 * x),
    "funnel": (9, _funnel, _slope_of_funnel),
}


def is_convicted(target: str, seed: int, memory: float, width: float = 1.0) -> bool | None:
    """None where the chains have not mixed well enough to be tested. `memory` is their autocorrelation."""
    size, mapped, gradient = TARGETS[target]
    noise = np.random.default_rng(seed).normal(size=(_CHAINS, _DRAWS + 100, size))
    series = scipy.signal.lfilter([np.sqrt(1 - memory**2)], [1, -memory], noise, axis=1)[:, 100:]
    draws = mapped(width * series)
    if departure(draws, gradient(draws)) is None:
        return False
    return convergence_of(draws, 0).allows_a_test or None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fits", type=int, default=1000, help="of each target")
    fits, alarms = parser.parse_args().fits, 0
    print(f"{'target':20} false alarms   convicted of 100 that are 20% too wide")
    for target in TARGETS:
        wrongly = sum(bool(is_convicted(target, seed, (-0.3, 0.4, 0.7)[seed % 3])) for seed in range(fits))
        rightly = sum(bool(is_convicted(target, seed, 0.4, 1.2)) for seed in range(100))
        print(f"{target:20} {wrongly:4} of {fits} {rightly:5}", flush=True)
        alarms += wrongly
    return alarms > 1


if __name__ == "__main__":
    sys.exit(main())
