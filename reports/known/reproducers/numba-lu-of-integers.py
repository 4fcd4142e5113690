"""Exits non-zero while Numba cannot compile the LU decomposition of an integer matrix."""

import numpy as np
import pytensor
import pytensor.tensor as pt

a = pt.lmatrix("a")
f = pytensor.function([a], pt.linalg.lu(a), mode="NUMBA")
value = np.array([[1, 2], [3, 4]])
permutation, lower, upper = f(value)
np.testing.assert_allclose(permutation @ lower @ upper, value)
