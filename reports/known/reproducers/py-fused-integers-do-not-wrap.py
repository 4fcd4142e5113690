"""Exits non-zero while the py backend shows this fault: error."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="int8", shape=(None,))
y = pt.tensor("y", dtype="int8", shape=(None,))
outputs = [pt.gt(x + y, x)]

values = [
    np.array([127], "int8"),
    np.array([1], "int8"),
]
f = pytensor.function([x, y], outputs, mode=pytensor.compile.mode.Mode("py", "fast_run"))
got = [np.array(result) for result in f(*values)]  # fails here
