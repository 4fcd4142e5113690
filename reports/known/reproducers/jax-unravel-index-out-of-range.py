"""Exits non-zero while the jax backend shows this fault: missing error."""

import numpy as np
import pytensor
import pytensor.tensor as pt

i = pt.tensor("i", dtype="int64", shape=(None,))
x = pt.tensor("x", dtype="int64", shape=(2,))
v, v1 = pt.unravel_index(i, x)
outputs = [v]

values = [
    np.array([1, 12], "int64"),
    np.array([3, 4], "int64"),
]
f = pytensor.function([i, x], outputs, mode="JAX")
np.testing.assert_raises(Exception, lambda: np.array(f(*values)[0]))
