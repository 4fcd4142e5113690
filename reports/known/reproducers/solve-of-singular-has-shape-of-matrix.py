"""Exits non-zero while the py backend shows this fault: wrong shape."""

import numpy as np
import pytensor
import pytensor.tensor as pt

a = pt.tensor("a", dtype="float64", shape=(None, None))
b = pt.tensor("b", dtype="float64", shape=(None,))
outputs = [pt.linalg.solve(a, b, b_ndim=1)]

values = [
    np.array([[1.0, 1.0], [1.0, 1.0]], "float64"),
    np.array([1.0, 1.0], "float64"),
]
f = pytensor.function([a, b], outputs, mode=pytensor.compile.mode.Mode("py", "fast_run"))
got = np.array(f(*values)[0])
assert pt.tensor(dtype="float64", shape=(None,)).type.is_valid_value(got), got.shape
