"""Exits non-zero while JAX draws categories in proportion to p / (1 - p)."""

import numpy as np
import pytensor
import pytensor.tensor as pt

rng = pytensor.shared(np.random.default_rng(0))
p = pt.dvector("p")
draws = pt.random.categorical(p, size=(10_000,), rng=rng)
f = pytensor.function([p], draws, mode="JAX")

weights = np.array([0.1, 0.2, 0.7])
np.testing.assert_allclose(np.bincount(f(weights), minlength=3) / 10_000, weights, atol=0.03)
