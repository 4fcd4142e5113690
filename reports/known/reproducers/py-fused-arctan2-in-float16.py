"""Exits non-zero while the py backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x6 = pt.tensor("x6", dtype="int8", shape=(None, None))
x = pt.tensor("x", dtype="bool", shape=(None, None))
outputs = [pt.arctan2(x.astype("int8"), x6)]

values = [
    np.array([[1]], "int8"),
    np.array([[True]], "bool"),
]
f = pytensor.function([x6, x], outputs, mode=pytensor.compile.mode.Mode("py", "fast_run"))
got = np.array(f(*values)[0])
expected = np.array([[0.7853982]], "float32")
np.testing.assert_allclose(got, expected, rtol=0, atol=2e-05)
