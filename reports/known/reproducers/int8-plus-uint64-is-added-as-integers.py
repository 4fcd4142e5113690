"""Exits non-zero while the cvm backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x1 = pt.tensor("x1", dtype="int8", shape=(None,))
x = pt.tensor("x", dtype="uint64", shape=(1,))
outputs = [x1 + x]

values = [
    np.array([-11], "int8"),
    np.array([5], "uint64"),
]
f = pytensor.function([x1, x], outputs, mode=pytensor.compile.mode.Mode("cvm", "fast_run"))
got = np.array(f(*values)[0])
expected = np.array([-6.0], "float64")
np.testing.assert_allclose(got, expected, rtol=0, atol=6e-15)
