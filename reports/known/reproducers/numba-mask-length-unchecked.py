"""Exits non-zero while the numba backend shows this fault: missing error."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="float64", shape=(None,))
mask = pt.tensor("mask", dtype="bool", shape=(None,))
outputs = [x[mask]]

values = [
    np.array([1.0], "float64"),
    np.array([True, False], "bool"),
]
f = pytensor.function([x, mask], outputs, mode="NUMBA")
np.testing.assert_raises(Exception, lambda: np.array(f(*values)[0]))
