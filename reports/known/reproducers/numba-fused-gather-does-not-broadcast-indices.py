"""Exits non-zero while the numba backend shows this fault: error."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="float64", shape=(None, None))
i = pt.tensor("i", dtype="int64", shape=(None,))
j = pt.tensor("j", dtype="int64", shape=(None,))
x1 = pt.tensor("x1", dtype="float64", shape=(1,))
outputs = [x1 * x[i, j]]

values = [
    np.array([[1.0]], "float64"),
    np.array([0], "int64"),
    np.array([0, 0], "int64"),
    np.array([2.0], "float64"),
]
f = pytensor.function([x, i, j, x1], outputs, mode="NUMBA")
got = [np.array(result) for result in f(*values)]  # fails here
