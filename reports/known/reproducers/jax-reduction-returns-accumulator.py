"""Exits non-zero while the jax backend shows this fault: wrong dtype."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="float32", shape=(None, None))
outputs = [pt.sum(x, axis=(1,))]

values = [np.array([[1.0]], "float32")]
f = pytensor.function([x], outputs, mode="JAX")
got = np.array(f(*values)[0])
assert got.dtype == "float32", got.dtype
