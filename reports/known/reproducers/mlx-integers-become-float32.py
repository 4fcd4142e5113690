"""Exits non-zero while the mlx backend shows this fault: wrong dtype."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="int64", shape=(None,))
y = pt.tensor("y", dtype="int64", shape=(None,))
outputs = [x / y]

values = [
    np.array([2], "int64"),
    np.array([1], "int64"),
]
f = pytensor.function([x, y], outputs, mode="MLX")
got = np.array(f(*values)[0])
assert got.dtype == "float64", got.dtype
