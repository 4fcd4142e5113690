"""Exits non-zero while the jax backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="float64", shape=(None, None))
outputs = [pt.linalg.eigh(x)[0]]

values = [np.array([[1.0, 2.0], [3.0, 4.0]], "float64")]
f = pytensor.function([x], outputs, mode="JAX")
got = np.array(f(*values)[0])
expected = np.array([-0.8541019662496848, 5.854101966249685], "float64")
np.testing.assert_allclose(got, expected, rtol=0, atol=2e-12)
