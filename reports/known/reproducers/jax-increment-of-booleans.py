"""Exits non-zero while the jax backend shows this fault: error."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="bool", shape=(None, None))
y = pt.tensor("y", dtype="bool", shape=(None, None))
i = pt.tensor("i", dtype="int64", shape=(None,))
outputs = [pt.inc_subtensor(x[:, i], y)]

values = [
    np.array([[True]], "bool"),
    np.array([[True]], "bool"),
    np.array([0], "int64"),
]
f = pytensor.function([x, y, i], outputs, mode="JAX")
got = [np.array(result) for result in f(*values)]  # fails here
