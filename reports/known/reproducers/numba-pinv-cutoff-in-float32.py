"""Exits non-zero while Numba's pinv inverts the rounding noise of a float32 matrix of rank 1."""

import numpy as np
import pytensor
import pytensor.tensor as pt

a = pt.fmatrix("a")
f = pytensor.function([a], pt.linalg.pinv(a), mode="NUMBA")

value = np.array([[1.0, 2.0], [2.0, 4.0]], "float32")
np.testing.assert_allclose(f(value), value / 25, atol=1e-4)
