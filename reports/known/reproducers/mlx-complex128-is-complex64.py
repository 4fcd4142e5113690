"""Exits non-zero while the mlx backend shows this fault: wrong dtype."""

import contextlib

import numpy as np
import pytensor
import pytensor.tensor as pt

y = pt.tensor("y", dtype="complex128", shape=(None,))
outputs = [y]

values = [np.array([complex(0.0, 0.0)], "complex128")]
with contextlib.suppress(NotImplementedError):  # to decline it is right too
    f = pytensor.function([y], outputs, mode="MLX")
    got = np.array(f(*values)[0])
    assert got.dtype == "complex128", got.dtype
