"""Exits non-zero while the mlx backend shows this fault: error."""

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
f = pytensor.function([x, k], outputs, mode="MLX")
got = [np.array(result) for result in f(*values)]  # fails here
