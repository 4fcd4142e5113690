"""Exits non-zero while Numba cannot compile a generalised eigh with one constant matrix."""

import numpy as np
import pytensor
import pytensor.tensor as pt

a = pt.dmatrix("a")
f = pytensor.function([a], pt.linalg.eigh(a, np.array([[2.0, 1.0], [1.0, 2.0]]))[0], mode="NUMBA")
np.testing.assert_allclose(f([[4.0, 2.0], [2.0, 4.0]]), [2.0, 2.0])
