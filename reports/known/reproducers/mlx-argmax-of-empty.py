"""Exits non-zero while the mlx backend shows this fault: error."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="float64", shape=(None, None, None))
outputs = [pt.argmax(x, axis=(0,))]

values = [np.zeros((3, 4, 0), "float64")]
f = pytensor.function([x], outputs, mode="MLX")
got = [np.array(result) for result in f(*values)]  # fails here
