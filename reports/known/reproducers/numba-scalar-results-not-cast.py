"""Exits non-zero while the numba backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="bool", shape=(None,))
y = pt.tensor("y", dtype="bool", shape=(None,))
outputs = [pt.gt(x + y, x)]

values = [
    np.array([True], "bool"),
    np.array([True], "bool"),
]
f = pytensor.function([x, y], outputs, mode="NUMBA")
got = np.array(f(*values)[0])
expected = np.array([False], "bool")
np.testing.assert_array_equal(got, expected)
