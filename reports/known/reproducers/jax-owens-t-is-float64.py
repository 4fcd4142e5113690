"""Exits non-zero while the jax backend shows this fault: wrong dtype."""

import numpy as np
import pytensor
import pytensor.tensor as pt

a = pt.tensor("a", dtype="float32", shape=(None,))
x = pt.tensor("x", dtype="float32", shape=(None,))
outputs = [pt.owens_t(a, x)]

values = [
    np.array([1.0], "float32"),
    np.array([1.0], "float32"),
]
f = pytensor.function([a, x], outputs, mode="JAX")
got = np.array(f(*values)[0])
assert got.dtype == "float32", got.dtype
