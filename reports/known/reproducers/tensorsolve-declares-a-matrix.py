"""Exits non-zero while the py backend shows this fault: wrong shape."""

import numpy as np
import pytensor
import pytensor.tensor as pt

b = pt.tensor("b", dtype="float64", shape=(None, None))
x = pt.tensor("x", dtype="float64", shape=(2, 3, 6))
outputs = [pt.linalg.tensorsolve(x, b)]

values = [
    np.full((2, 3), 1.0, "float64"),
    np.array([[[1.0, 0.0, 0.0, 1.0, -0.0, 26.0], [13.0, 1.0, -1.0, -1.0, 0.0, -1.0], [0.0, -14.0, 1.0, 0.0, 1.0, -1.0]], [[-0.0, -1.0, 18.0, 1.0, -1.0, -0.0], [1.0, 0.0, -1.0, 21.0, -0.0, 0.0], [1.0, -0.0, -1.0, -0.0, -25.0, 0.0]]], "float64"),
]
f = pytensor.function([b, x], outputs, mode=pytensor.compile.mode.Mode("py", "fast_run"))
got = np.array(f(*values)[0])
assert pt.tensor(dtype="float64", shape=(None, None)).type.is_valid_value(got), got.shape
