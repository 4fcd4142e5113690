"""Exits non-zero while the mlx backend shows this fault: error."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="float64", shape=(None, None))
y = pt.tensor("y", dtype="float64", shape=(None, None))
i = pt.tensor("i", dtype="int64", shape=(None,))
outputs = [pt.inc_subtensor(x[:, i], y)]

values = [
    np.zeros((0, 5), "float64"),
    np.zeros((0, 1), "float64"),
    np.array([3], "int64"),
]
f = pytensor.function([x, y, i], outputs, mode="MLX")
got = [np.array(result) for result in f(*values)]  # fails here
