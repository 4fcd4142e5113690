"""Exits non-zero while the mlx backend shows this fault: error."""

import contextlib

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="float64", shape=(None, None))
y = pt.tensor("y", dtype="float64", shape=())
mask = pt.tensor("mask", dtype="bool", shape=(None, None))
outputs = [pt.set_subtensor(x[mask], y)]

values = [
    np.array([[1.0]], "float64"),
    np.array(1.0, "float64"),
    np.array([[True]], "bool"),
]
with contextlib.suppress(NotImplementedError):  # to decline it is right too
    f = pytensor.function([x, y, mask], outputs, mode="MLX")
    got = [np.array(result) for result in f(*values)]  # fails here
