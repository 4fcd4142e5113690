"""Exits non-zero while the numba backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.tensor as pt

a = pt.tensor("a", dtype="int64", shape=(None, None))
b = pt.tensor("b", dtype="int64", shape=(None, None))
outputs = [pt.matmul(a, b)]

values = [
    np.array([[1]], "int64"),
    np.array([[9223372036854775807]], "int64"),
]
f = pytensor.function([a, b], outputs, mode="NUMBA")
got = np.array(f(*values)[0])
expected = np.array([[9223372036854775807]], "int64")
np.testing.assert_array_equal(got, expected)
