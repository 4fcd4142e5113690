"""Exits non-zero while the jax backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="float64", shape=(None, None))
outputs = [pt.argsort(x, axis=1, kind="mergesort")]

values = [np.array([[0.0, 0.0, -0.0, -0.0, 2.0, 2.0, 1.0, 0.0, 1.0, 0.0, 2.0, -2.0, 2.0, -3.0, 1.0, 0.0, -0.0, 0.0, -2.0, 2.0, 2.0, 3.0, 2.0, -1.0]], "float64")]
f = pytensor.function([x], outputs, mode="JAX")
got = np.array(f(*values)[0])
expected = np.array([[13, 11, 18, 23, 0, 1, 2, 3, 7, 9, 15, 16, 17, 6, 8, 14, 4, 5, 10, 12, 19, 20, 22, 21]], "int64")
np.testing.assert_array_equal(got, expected)
