"""Exits non-zero while a tridiagonal solve of two dtypes raises on JAX."""

import numpy as np
import pytensor
import pytensor.tensor as pt

a, b = pt.fmatrix("a"), pt.dvector("b")
f = pytensor.function([a, b], pt.linalg.solve(a, b, assume_a="tridiagonal"), mode="JAX")
np.testing.assert_allclose(f(2 * np.eye(3, dtype="float32"), [2.0, 4, 6]), [1, 2, 3])
