"""Exits non-zero while the numba backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="float64", shape=(None, None))
outputs = [pt.argsort(x, axis=1, kind="stable")]

values = [np.full((1, 16), 1.0, "float64")]
f = pytensor.function([x], outputs, mode="NUMBA")
got = np.array(f(*values)[0])
expected = np.array([[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]], "int64")
np.testing.assert_array_equal(got, expected)
