"""Exits non-zero while the cvm backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="int64", shape=(None,))
y = pt.tensor("y", dtype="int64", shape=(None,))
outputs = [x % y]

values = [
    np.array([-9223372036854775808], "int64"),
    np.array([5], "int64"),
]
f = pytensor.function([x, y], outputs, mode=pytensor.compile.mode.Mode("cvm", "fast_run"))
got = np.array(f(*values)[0])
expected = np.array([2], "int64")
np.testing.assert_array_equal(got, expected)
