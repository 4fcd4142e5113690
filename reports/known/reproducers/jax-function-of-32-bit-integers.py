"""Exits non-zero while the jax backend shows this fault: wrong dtype."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="int32", shape=(None,))
outputs = [pt.tan(x)]

values = [np.array([1], "int32")]
f = pytensor.function([x], outputs, mode="JAX")
got = np.array(f(*values)[0])
assert got.dtype == "float64", got.dtype
