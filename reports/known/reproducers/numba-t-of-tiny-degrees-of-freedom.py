"""Exits non-zero while the numba backend shows this fault: error."""

import numpy as np
import pytensor
import pytensor.tensor as pt

df = pt.tensor("df", dtype="float64", shape=())
rng = pytensor.shared(np.random.default_rng(0))
outputs = [pt.random.t(df, size=1000, rng=rng)]

values = [np.array(0.01, "float64")]
f = pytensor.function([df], outputs, mode="NUMBA")
got = [np.array(result) for result in f(*values)]  # fails here
