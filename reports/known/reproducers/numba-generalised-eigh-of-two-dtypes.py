"""Exits non-zero while Numba cannot compile generalised eigenvalues of matrices of two dtypes."""

import numpy as np
import pytensor
import pytensor.tensor as pt

a, b = pt.dmatrix("a"), pt.fmatrix("b")
f = pytensor.function([a, b], pt.linalg.eigvalsh(a, b), mode="NUMBA")
np.testing.assert_allclose(f(np.diag([2.0, 6.0]), 2 * np.eye(2, dtype="float32")), [1.0, 3.0])
