"""Exits non-zero while the mlx backend shows this fault: wrong shape."""

import numpy as np
import pytensor
import pytensor.tensor as pt

flag = pt.tensor("flag", dtype="bool", shape=())
x = pt.tensor("x", dtype="float64", shape=(None,))
y = pt.tensor("y", dtype="float64", shape=(None,))
outputs = [pytensor.ifelse(flag, [x], [y])[0]]

values = [
    np.array(True, "bool"),
    np.array([7.0], "float64"),
    np.array([1.0, 1.0], "float64"),
]
f = pytensor.function([flag, x, y], outputs, mode="MLX")
got = np.array(f(*values)[0])
assert got.shape == (1,), got.shape
