"""Exits non-zero while Numba's weighted choice without replacement favours low indices for the first place."""

import numpy as np
import pytensor
import pytensor.tensor as pt

rng = pytensor.shared(np.random.default_rng(0))
p = pt.dvector("p")
following, chosen = pt.random.choice(pt.arange(4), size=(2,), replace=False, p=p, rng=rng).owner.outputs
f = pytensor.function([p], chosen, updates={rng: following}, mode="NUMBA")

weights = np.array([0.05, 0.15, 0.3, 0.5])
first = [f(weights)[0] for _ in range(10_000)]
np.testing.assert_allclose(np.bincount(first, minlength=4) / len(first), weights, atol=0.03)
