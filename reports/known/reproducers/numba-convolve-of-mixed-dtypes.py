"""Exits non-zero while the numba backend shows this fault: error."""

import numpy as np
import pytensor
import pytensor.tensor as pt
import pytensor.tensor.signal

x = pt.tensor("x", dtype="float64", shape=(None,))
k = pt.tensor("k", dtype="int8", shape=(None,))
outputs = [pt.signal.convolve1d(x, k, mode="valid")]

values = [
    np.array([1.0], "float64"),
    np.array([6], "int8"),
]
f = pytensor.function([x, k], outputs, mode="NUMBA")
got = [np.array(result) for result in f(*values)]  # fails here
