"""Exits non-zero while the mlx backend shows this fault: error."""

import numpy as np
import pytensor
import pytensor.tensor as pt

a = pt.tensor("a", dtype="int32", shape=(None, None))
b = pt.tensor("b", dtype="int32", shape=(None, None))
outputs = [pt.linalg.kron(a, b)]

values = [
    np.array([[1]], "int32"),
    np.array([[4]], "int32"),
]
f = pytensor.function([a, b], outputs, mode="MLX")
got = [np.array(result) for result in f(*values)]  # fails here
