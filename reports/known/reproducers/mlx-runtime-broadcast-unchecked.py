"""Exits non-zero while the mlx backend shows this fault: missing error."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="float64", shape=(None,))
y = pt.tensor("y", dtype="float64", shape=(None,))
outputs = [x + y]

values = [
    np.array([1.0, 1.0], "float64"),
    np.array([1.0], "float64"),
]
f = pytensor.function([x, y], outputs, mode="MLX")
np.testing.assert_raises(Exception, lambda: np.array(f(*values)[0]))
