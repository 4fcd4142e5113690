"""Exits non-zero while the numba backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="float32", shape=(None,))
y = pt.tensor("y", dtype="int32", shape=(None,))
outputs = [x - y]

values = [
    np.array([-1.1], "float32"),
    np.array([1], "int32"),
]
f = pytensor.function([x, y], outputs, mode="NUMBA")
got = np.array(f(*values)[0])
expected = np.array([-2.100000023841858], "float64")
np.testing.assert_allclose(got, expected, rtol=0, atol=9e-15)
