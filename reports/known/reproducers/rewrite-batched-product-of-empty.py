"""Exits non-zero while the py backend shows this fault: error."""

import numpy as np
import pytensor
import pytensor.tensor as pt

b = pt.tensor("b", dtype="float64", shape=(None, None, None))
x = pt.tensor("x", dtype="float64", shape=(1, None, None))
outputs = [pt.matmul(x, b)]

values = [
    np.zeros((2, 0, 5), "float64"),
    np.zeros((1, 3, 0), "float64"),
]
f = pytensor.function([b, x], outputs, mode=pytensor.compile.mode.Mode("py", "fast_run"))
got = [np.array(result) for result in f(*values)]  # fails here
