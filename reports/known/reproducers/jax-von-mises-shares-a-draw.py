"""Exits non-zero while the jax backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.tensor as pt

mu, rng = pt.dvector("mu"), pytensor.shared(np.random.default_rng(0))
f = pytensor.function([mu], pt.random.vonmises(mu, 2.0, rng=rng), mode="JAX")

draws = np.array(f(np.zeros(4)))
assert len(set(draws)) == 4, draws
