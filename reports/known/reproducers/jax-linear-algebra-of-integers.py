"""Exits non-zero while the jax backend shows this fault: wrong dtype."""

import numpy as np
import pytensor
import pytensor.tensor as pt

a = pt.tensor("a", dtype="int32", shape=(None, None))
outputs = [pt.linalg.svd(a, compute_uv=False)]

values = [np.array([[0]], "int32")]
f = pytensor.function([a], outputs, mode="JAX")
got = np.array(f(*values)[0])
assert got.dtype == "float64", got.dtype
