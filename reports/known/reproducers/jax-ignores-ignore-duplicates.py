"""Exits non-zero while the jax backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="float64", shape=(None, None))
y = pt.tensor("y", dtype="float64", shape=(None, 1))
i = pt.tensor("i", dtype="int64", shape=(None,))
outputs = [pt.inc_subtensor(x[:, i], y, ignore_duplicates=True)]

values = [
    np.array([[1.0]], "float64"),
    np.array([[1.0]], "float64"),
    np.array([0, 0], "int64"),
]
f = pytensor.function([x, y, i], outputs, mode="JAX")
got = np.array(f(*values)[0])
expected = np.array([[2.0]], "float64")
np.testing.assert_allclose(got, expected, rtol=0, atol=8e-15)
