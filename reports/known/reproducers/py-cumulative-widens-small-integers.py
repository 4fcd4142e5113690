"""Exits non-zero while the py backend shows this fault: wrong dtype."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="int8", shape=(None, None))
outputs = [pt.cumsum(x, axis=1)]

values = [np.array([[1]], "int8")]
f = pytensor.function([x], outputs, mode=pytensor.compile.mode.Mode("py", "fast_run"))
got = np.array(f(*values)[0])
assert got.dtype == "int8", got.dtype
