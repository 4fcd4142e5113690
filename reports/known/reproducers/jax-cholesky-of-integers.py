"""Exits non-zero while the jax backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.tensor as pt

a = pt.tensor("a", dtype="int64", shape=(None, None))
outputs = [pt.linalg.cholesky(a)]

values = [np.array([[19]], "int64")]
f = pytensor.function([a], outputs, mode="JAX")
got = np.array(f(*values)[0])
expected = np.array([[4.358898943540674]], "float64")
np.testing.assert_allclose(got, expected, rtol=0, atol=2e-12)
