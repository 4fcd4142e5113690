"""Exits non-zero while the c backend shows this fault: crash."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="float64", shape=(None,))
outputs = [x[1:-1][2::2]]

values = [np.array([1.0], "float64")]
f = pytensor.function([x], outputs, mode=pytensor.compile.mode.Mode("c", "fast_run"))
got = [np.array(result) for result in f(*values)]  # fails here
