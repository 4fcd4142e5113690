"""Exits non-zero while the cvm backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="float32", shape=(None,))
y = pt.tensor("y", dtype="int32", shape=(None,))
outputs = [x + y]

values = [
    np.array([-0.4], "float32"),
    np.array([1], "int32"),
]
f = pytensor.function([x, y], outputs, mode=pytensor.compile.mode.Mode("cvm", "fast_run"))
got = np.array(f(*values)[0])
expected = np.array([0.5999999940395355], "float64")
np.testing.assert_allclose(got, expected, rtol=0, atol=3e-15)
