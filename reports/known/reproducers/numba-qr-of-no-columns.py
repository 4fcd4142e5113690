"""Exits non-zero while the full Q of a matrix without columns is zero on Numba, and not orthogonal."""

import numpy as np
import pytensor
import pytensor.tensor as pt

a = pt.dmatrix("a")
q, _ = pytensor.function([a], pt.linalg.qr(a, mode="full"), mode="NUMBA")(np.zeros((2, 0)))
np.testing.assert_array_equal(q, np.eye(2))
