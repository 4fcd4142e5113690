"""Exits non-zero while the jax backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="float64", shape=(None,))
outputs = [pt.ndtri_exp(x)]

values = [np.array([-800.0], "float64")]
f = pytensor.function([x], outputs, mode="JAX")
got = np.array(f(*values)[0])
expected = np.array([-39.88469483825668], "float64")
np.testing.assert_allclose(got, expected, rtol=0, atol=2e-08)
