"""Exits non-zero while the jax backend shows this fault: error."""

import contextlib

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="float64", shape=(None,))
outputs = [pt.j0(x)]

values = [np.array([1.0], "float64")]
with contextlib.suppress(NotImplementedError):  # to decline it is right too
    f = pytensor.function([x], outputs, mode="JAX")
    got = [np.array(result) for result in f(*values)]  # fails here
