"""Exits non-zero while the py backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="uint8", shape=(None,))
y = pt.tensor("y", dtype="uint8", shape=(None,))
outputs = [pt.neg(pt.neg(x) / y)]

values = [
    np.array([1], "uint8"),
    np.array([5], "uint8"),
]
f = pytensor.function([x, y], outputs, mode=pytensor.compile.mode.Mode("py", "fast_run"))
got = np.array(f(*values)[0])
expected = np.array([-51.0], "float64")
np.testing.assert_allclose(got, expected, rtol=0, atol=5e-14)
