"""Exits non-zero while the mlx backend shows this fault: error."""

import numpy as np
import pytensor
import pytensor.tensor as pt

a = pt.tensor("a", dtype="int64", shape=(None, None))
outputs = [pt.linalg.cholesky(a)]

values = [np.array([[1]], "int64")]
f = pytensor.function([a], outputs, mode="MLX")
got = [np.array(result) for result in f(*values)]  # fails here
