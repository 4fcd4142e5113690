"""Exits non-zero while the numba backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="int8", shape=(None,))
y = pt.tensor("y", dtype="int8", shape=(None,))
outputs = [x / y]

values = [
    np.array([2], "int8"),
    np.array([-3], "int8"),
]
f = pytensor.function([x, y], outputs, mode="NUMBA")
got = np.array(f(*values)[0])
expected = np.array([-0.6666666666666666], "float64")
np.testing.assert_allclose(got, expected, rtol=0, atol=3e-15)
