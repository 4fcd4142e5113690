"""Exits non-zero while the jax backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="float64", shape=(None, None, None))
x1 = pt.tensor("x1", dtype="float64", shape=())
outputs = [pt.fill_diagonal(x, x1)]

values = [
    np.full((2, 2, 2), 1.0, "float64"),
    np.array(0.0, "float64"),
]
f = pytensor.function([x, x1], outputs, mode="JAX")
got = np.array(f(*values)[0])
expected = np.array([[[0.0, 1.0], [1.0, 1.0]], [[1.0, 1.0], [1.0, 0.0]]], "float64")
np.testing.assert_allclose(got, expected, rtol=0, atol=1e-300)
