"""Exits non-zero while the jax backend shows this fault: error."""

import contextlib

import numpy as np
import pytensor
import pytensor.tensor as pt

a = pt.tensor("a", dtype="float64", shape=(None, None))
v, v1, v2 = pt.linalg.qr(a, mode="economic", pivoting=True)
outputs = [v]

values = [np.array([[1.0]], "float64")]
with contextlib.suppress(NotImplementedError):  # to decline it is right too
    f = pytensor.function([a], outputs, mode="JAX")
    got = [np.array(result) for result in f(*values)]  # fails here
