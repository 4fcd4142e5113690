"""Exits non-zero while the Cholesky factor of L @ L.T has a negative diagonal."""

import numpy as np
import pytensor
import pytensor.tensor as pt

MODE = pytensor.compile.mode.Mode("py", "fast_run")
a, v = pt.dmatrix("a"), pt.dvector("v")
factor = pt.linalg.cholesky(a) * v
f = pytensor.function([a, v], pt.linalg.cholesky(factor @ factor.T), mode=MODE)

np.testing.assert_allclose(f(np.eye(2), np.array([-2.0, 3.0])), np.diag([2.0, 3.0]))
