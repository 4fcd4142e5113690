"""Exits non-zero while the mlx backend shows this fault: error."""

import numpy as np
import pytensor
import pytensor.tensor as pt

a = pt.tensor("a", dtype="int8", shape=(None, None))
b = pt.tensor("b", dtype="int8", shape=(None, None))
outputs = [pt.matmul(a, b)]

values = [
    np.array([[1]], "int8"),
    np.array([[6]], "int8"),
]
f = pytensor.function([a, b], outputs, mode="MLX")
got = [np.array(result) for result in f(*values)]  # fails here
