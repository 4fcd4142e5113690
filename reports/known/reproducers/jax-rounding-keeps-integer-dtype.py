"""Exits non-zero while the jax backend shows this fault: wrong dtype."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="int8", shape=(None,))
outputs = [pt.ceil(x)]

values = [np.array([2], "int8")]
f = pytensor.function([x], outputs, mode="JAX")
got = np.array(f(*values)[0])
assert got.dtype == "float32", got.dtype
