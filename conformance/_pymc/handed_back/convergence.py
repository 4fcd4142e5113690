"""Divergences, R-hat and effective sample size, by ArviZ."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from conformance._data.variables import Convergence

# ArviZ takes milliseconds for each element. It gets those that mix worst, by two quick measures.
_WORST = 25


def convergence_of(draws: np.ndarray, divergences: int) -> Convergence:
    """`draws` are by chain, draw and coordinate. One chain is compared with itself, in halves."""
    chains, length, _ = draws.shape
    halves = draws[:, : length // 2 * 2].reshape(2 * chains, length // 2, -1)
    spread = halves.std(axis=(0, 1))
    if length < 8 or not spread.all():
        return Convergence(divergences, None, 1, chains)
    apart = (halves.mean(axis=1).std(axis=0) + halves.std(axis=1).std(axis=0)) / spread
    steps = np.diff(draws, axis=1).std(axis=(0, 1)) / spread
    worst = np.union1d(np.argsort(-apart)[:_WORST], np.argsort(steps)[:_WORST])
    r_hat = _measured("rhat", (draws if chains > 1 else halves)[..., worst]).max()
    size = np.nan_to_num(_measured("ess", draws[..., worst]).min(), nan=1)
    return Convergence(divergences, round(float(r_hat), 2) if np.isfinite(r_hat) else None, int(size), chains)


def effective_size(draws: np.ndarray, method: str) -> float:
    return float(_measured("ess", draws[..., None], method=method)[0])


def _measured(measure: str, draws: np.ndarray, **options: Any) -> np.ndarray:
    import xarray

    # Before its release 1, ArviZ was one package.
    arviz = import_module("arviz_stats" if find_spec("arviz_stats") else "arviz")
    data = xarray.Dataset({"x": (("chain", "draw", "element"), draws)})
    return np.asarray(getattr(arviz, measure)(data, **options)["x"])
