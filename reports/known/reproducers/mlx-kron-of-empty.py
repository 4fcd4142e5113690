"""Exits non-zero while the mlx backend shows this fault: error."""

import numpy as np
import pytensor
import pytensor.tensor as pt

a = pt.tensor("a", dtype="float64", shape=(None, None))
b = pt.tensor("b", dtype="float64", shape=(None, None))
outputs = [pt.linalg.kron(a, b)]

values = [
    np.zeros((0, 3), "float64"),
    np.array([[1.0]], "float64"),
]
f = pytensor.function([a, b], outputs, mode="MLX")
got = [np.array(result) for result in f(*values)]  # fails here
