"""Exits non-zero while the jax backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.tensor as pt

a = pt.tensor("a", dtype="float64", shape=(None, None))
v, v1 = pt.linalg.schur(a, sort="rhp")
outputs = [v]

values = [np.array([[1.0, 2.0], [3.0, 4.0]], "float64")]
f = pytensor.function([a], outputs, mode="JAX")
got = np.array(f(*values)[0])
expected = np.array([[5.372281323269014, -1.0], [0.0, -0.3722813232690143]], "float64")
np.testing.assert_allclose(got, expected, rtol=0, atol=2e-12)
