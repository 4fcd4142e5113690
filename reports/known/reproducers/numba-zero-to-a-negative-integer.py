"""Exits non-zero while the numba backend shows this fault: error."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="float64", shape=(None,))
y = pt.tensor("y", dtype="int8", shape=(None,))
outputs = [x**y]

values = [
    np.array([0.0], "float64"),
    np.array([-1], "int8"),
]
f = pytensor.function([x, y], outputs, mode="NUMBA")
got = [np.array(result) for result in f(*values)]  # fails here
