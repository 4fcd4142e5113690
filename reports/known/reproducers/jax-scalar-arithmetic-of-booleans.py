"""Exits non-zero while the jax backend shows this fault: wrong dtype."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="bool", shape=())
y = pt.tensor("y", dtype="bool", shape=())
outputs = [x + y]

values = [
    np.array(True, "bool"),
    np.array(True, "bool"),
]
f = pytensor.function([x, y], outputs, mode="JAX")
got = np.array(f(*values)[0])
assert got.dtype == "bool", got.dtype
