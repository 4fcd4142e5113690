"""Exits non-zero while the cvm backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="float64", shape=(None,))
y = pt.tensor("y", dtype="float64", shape=(None,))
outputs = [x // y]

values = [
    np.array([1.0], "float64"),
    np.array([0.1], "float64"),
]
f = pytensor.function([x, y], outputs, mode=pytensor.compile.mode.Mode("cvm", "fast_run"))
got = np.array(f(*values)[0])
expected = np.array([9.0], "float64")
np.testing.assert_allclose(got, expected, rtol=0, atol=4e-14)
