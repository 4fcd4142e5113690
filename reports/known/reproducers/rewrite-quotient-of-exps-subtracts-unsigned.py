"""Exits non-zero while the cvm backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.tensor as pt

y = pt.tensor("y", dtype="uint8", shape=(None,))
x = pt.tensor("x", dtype="float32", shape=(None,))
outputs = [x / pt.exp(y)]

values = [
    np.array([6], "uint8"),
    np.array([1.0], "float32"),
]
f = pytensor.function([y, x], outputs, mode=pytensor.compile.mode.Mode("cvm", "fast_run"))
got = np.array(f(*values)[0])
expected = np.array([0.0024787523], "float32")
np.testing.assert_allclose(got, expected, rtol=0, atol=5e-08)
