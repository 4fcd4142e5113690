"""Exits non-zero while the cvm backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.tensor as pt

a = pt.tensor("a", dtype="float64", shape=(None,))
x = pt.tensor("x", dtype="float64", shape=(None,))
outputs = [pt.gammainc(a, x)]

values = [
    np.array([2000000.0], "float64"),
    np.array([2000000.0], "float64"),
]
f = pytensor.function([a, x], outputs, mode=pytensor.compile.mode.Mode("cvm", "fast_run"))
got = np.array(f(*values)[0])
expected = np.array([0.5000940315975192], "float64")
np.testing.assert_allclose(got, expected, rtol=0, atol=3e-10)
