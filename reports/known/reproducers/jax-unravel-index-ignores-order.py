"""Exits non-zero while the jax backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.tensor as pt

i = pt.tensor("i", dtype="int64", shape=(None,))
x = pt.tensor("x", dtype="int64", shape=(3,))
v, v1, v2 = pt.unravel_index(i, x, order="F")
outputs = [v]

values = [
    np.array([1], "int64"),
    np.array([2, 3, 4], "int64"),
]
f = pytensor.function([i, x], outputs, mode="JAX")
got = np.array(f(*values)[0])
expected = np.array([1], "int64")
np.testing.assert_array_equal(got, expected)
