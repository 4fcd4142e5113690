"""Exits non-zero while the py backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="bool", shape=(None,))
y = pt.tensor("y", dtype="bool", shape=(None,))
outputs = [pt.gt(pt.invert(x), y)]

values = [
    np.array([True], "bool"),
    np.array([False], "bool"),
]
f = pytensor.function([x, y], outputs, mode=pytensor.compile.mode.Mode("py", "fast_run"))
got = np.array(f(*values)[0])
expected = np.array([False], "bool")
np.testing.assert_array_equal(got, expected)
