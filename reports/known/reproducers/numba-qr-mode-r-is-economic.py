"""Exits non-zero while the numba backend shows this fault: wrong shape."""

import numpy as np
import pytensor
import pytensor.tensor as pt

a = pt.tensor("a", dtype="float64", shape=(None, None))
outputs = [pt.linalg.qr(a, mode='r')]

values = [np.array([[1.0], [1.0]], "float64")]
f = pytensor.function([a], outputs, mode="NUMBA")
got = np.array(f(*values)[0])
assert got.shape == (2, 1), got.shape
