"""Exits non-zero while the py backend shows this fault: wrong shape."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="float64", shape=(None, None))
x1 = pt.tensor("x1", dtype="float64", shape=(None, None))
outputs = [pt.diagonal(pt.linalg.kron(x1, x))]

values = [
    np.array([[1.0, 1.0]], "float64"),
    np.array([[1.0], [1.0]], "float64"),
]
f = pytensor.function([x, x1], outputs, mode=pytensor.compile.mode.Mode("py", "fast_run"))
got = np.array(f(*values)[0])
assert got.shape == (2,), got.shape
