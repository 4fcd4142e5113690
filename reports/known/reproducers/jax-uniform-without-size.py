"""Exits non-zero while the jax backend shows this fault: an error."""

import numpy as np
import pytensor
import pytensor.tensor as pt

low = pt.tensor("low", dtype="float64", shape=(None,))
draws = pt.random.uniform(low, low + 1, rng=pytensor.shared(np.random.default_rng(0)))

f = pytensor.function([low], draws, mode="JAX")
assert np.array(f(np.array([1.0, 2.0]))).shape == (2,)
