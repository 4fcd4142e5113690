"""Exits non-zero while `eigvalsh(a, b)` on Numba reads the upper half of `b` where it may overwrite `a`."""

import numpy as np
import pytensor
import pytensor.tensor as pt
import scipy.linalg

a, b = pt.dmatrices("a", "b")
f = pytensor.function([a, b], pt.linalg.eigvalsh(2 * a, b, lower=True), mode="NUMBA")

symmetric, lower_half = np.array([[2.0, 1.0], [1.0, 3.0]]), np.array([[4.0, 0.0], [2.0, 5.0]])
np.testing.assert_allclose(
    f(symmetric, lower_half), scipy.linalg.eigvalsh(2 * symmetric, lower_half, lower=True)
)
