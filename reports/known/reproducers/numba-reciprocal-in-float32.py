"""Exits non-zero while the numba backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="int64", shape=(None,))
outputs = [pt.reciprocal(x)]

values = [np.array([-9], "int64")]
f = pytensor.function([x], outputs, mode="NUMBA")
got = np.array(f(*values)[0])
expected = np.array([-0.1111111111111111], "float64")
np.testing.assert_allclose(got, expected, rtol=0, atol=5e-16)
