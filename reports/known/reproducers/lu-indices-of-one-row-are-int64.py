"""Exits non-zero while the py backend shows this fault: wrong dtype."""

import numpy as np
import pytensor
import pytensor.tensor as pt

a = pt.tensor("a", dtype="float64", shape=(None, None))
v, v1, v2 = pt.linalg.lu(a, p_indices=True)
outputs = [v]

values = [np.array([[1.0]], "float64")]
f = pytensor.function([a], outputs, mode=pytensor.compile.mode.Mode("py", "fast_run"))
got = np.array(f(*values)[0])
assert got.dtype == "int32", got.dtype
