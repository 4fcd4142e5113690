"""Exits non-zero while the jax backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.tensor as pt

a = pt.tensor("a", dtype="float64", shape=(None,))
x = pt.tensor("x", dtype="float64", shape=(None,))
outputs = [pt.owens_t(a, x)]

values = [
    np.array([-21.0], "float64"),
    np.array([0.4], "float64"),
]
f = pytensor.function([a, x], outputs, mode="JAX")
got = np.array(f(*values)[0])
expected = np.array([1.639639009489518e-98], "float64")
np.testing.assert_allclose(got, expected, rtol=0, atol=7e-108)
