"""Exits non-zero while the jax backend shows this fault: error."""

import numpy as np
import pytensor
import pytensor.tensor as pt

rng = pytensor.shared(np.random.default_rng(0))
other = pytensor.shared(np.random.default_rng(1))
following, draw = pt.random.normal(rng=rng).owner.outputs

pytensor.function([], [draw], updates={rng: following, other: rng}, mode="JAX")  # fails here
