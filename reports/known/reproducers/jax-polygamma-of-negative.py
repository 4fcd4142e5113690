"""Exits non-zero while the jax backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="float64", shape=(None,))
outputs = [pt.tri_gamma(x)]

values = [np.array([-12.5], "float64")]
f = pytensor.function([x], outputs, mode="JAX")
got = np.array(f(*values)[0])
expected = np.array([9.79271917648778], "float64")
np.testing.assert_allclose(got, expected, rtol=0, atol=5e-09)
