"""Exits non-zero while the jax backend shows this fault: wrong dtype."""

import numpy as np
import pytensor
import pytensor.tensor as pt

rng = pytensor.shared(np.random.default_rng(0))
x = pt.tensor("x", dtype="float64", shape=(1, None))
v, v1 = pt.random.bernoulli(x, size=(8, 3), rng=rng).owner.outputs
outputs = [v1]

values = [np.array([[0.15, 0.5, 0.8]], "float64")]
f = pytensor.function([x], outputs, updates={rng: v}, mode="JAX")
got = np.array(f(*values)[0])
assert got.dtype == "int64", got.dtype
