"""Exits non-zero while the jax backend shows this fault: wrong dtype."""

import numpy as np
import pytensor
import pytensor.tensor as pt
import pytensor.tensor.signal

x = pt.tensor("x", dtype="int32", shape=(None,))
k = pt.tensor("k", dtype="int32", shape=(None,))
outputs = [pt.signal.convolve1d(x, k, mode="valid")]

values = [
    np.array([1], "int32"),
    np.array([6], "int32"),
]
f = pytensor.function([x, k], outputs, mode="JAX")
got = np.array(f(*values)[0])
assert got.dtype == "int32", got.dtype
