"""Exits non-zero while MLX refuses an input that is reversed along an axis of length 1."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.matrix("x", dtype="float32")
f = pytensor.function([x], 2 * x, mode="MLX")
np.testing.assert_array_equal(f(np.ones((3, 1), "float32")[:, ::-1]), np.full((3, 1), 2.0))
