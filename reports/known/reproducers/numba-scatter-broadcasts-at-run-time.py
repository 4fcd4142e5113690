"""Exits non-zero while the numba backend shows this fault: missing error."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="float64", shape=(None, None))
y = pt.tensor("y", dtype="float64", shape=(None, None))
i = pt.tensor("i", dtype="int64", shape=(None,))
outputs = [pt.inc_subtensor(x[i], y)]

values = [
    np.array([[-0.8765863201067505]], "float64"),
    np.array([[1.5]], "float64"),
    np.array([4], "int64"),
]
f = pytensor.function([x, y, i], outputs, mode="NUMBA")
np.testing.assert_raises(Exception, lambda: np.array(f(*values)[0]))
