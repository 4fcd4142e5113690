"""Exits non-zero while the jax backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.tensor as pt

b = pt.tensor("b", dtype="float64", shape=(None, None))
x = pt.tensor("x", dtype="float64", shape=(None, None))
outputs = [pt.linalg.solve(x, b, assume_a="sym", lower=True, b_ndim=2)]

values = [
    np.array([[1.0], [1.0]], "float64"),
    np.array([[1.0, 2.0], [3.0, 4.0]], "float64"),
]
f = pytensor.function([b, x], outputs, mode="JAX")
got = np.array(f(*values)[0])
expected = np.array([[-0.2], [0.4]], "float64")
np.testing.assert_allclose(got, expected, rtol=0, atol=2e-13)
