"""Exits non-zero while the jax backend shows this fault: error."""

import contextlib

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="bool", shape=(None, None))
outputs = [pt.unique(x)]

values = [np.array([[True]], "bool")]
with contextlib.suppress(NotImplementedError):  # to decline it is right too
    f = pytensor.function([x], outputs, mode="JAX")
    got = [np.array(result) for result in f(*values)]  # fails here
