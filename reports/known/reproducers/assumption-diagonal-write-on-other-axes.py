"""Exits non-zero while a write on the first two axes marks the last two as diagonal."""

import numpy as np
import pytensor
import pytensor.tensor as pt

MODE = pytensor.compile.mode.Mode("py", "fast_run")
a, x, k = pt.dmatrix("a"), pt.dtensor3("x"), pt.arange(2)
f = pytensor.function([a, x], pt.zeros((2, 2, 2))[k, k].set(a) @ x, mode=MODE)

rows, stack = np.array([[1.0, 2.0], [3.0, 4.0]]), np.zeros((2, 2, 2))
stack[[0, 1], [0, 1]] = rows
np.testing.assert_allclose(f(rows, np.ones((2, 2, 2))), stack @ np.ones((2, 2, 2)))
