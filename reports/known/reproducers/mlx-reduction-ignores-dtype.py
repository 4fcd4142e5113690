"""Exits non-zero while the mlx backend shows this fault: wrong dtype."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="bool", shape=(None, None, None))
outputs = [pt.sum(x, axis=(1,))]

values = [np.array([[[True]]], "bool")]
f = pytensor.function([x], outputs, mode="MLX")
got = np.array(f(*values)[0])
assert got.dtype == "int64", got.dtype
