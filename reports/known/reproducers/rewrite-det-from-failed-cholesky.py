"""Exits non-zero while a determinant is computed from a Cholesky factor that failed."""

import numpy as np
import pytensor
import pytensor.tensor as pt

MODE = pytensor.compile.mode.Mode("py", "fast_run")
a = pt.dmatrix("a")
f = pytensor.function([a], [pt.linalg.det(a), pt.linalg.cholesky(a)], mode=MODE)

np.testing.assert_allclose(f(np.diag([2.0, -3.0]))[0], -6.0)
