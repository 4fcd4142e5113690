"""Exits non-zero while a positive definite solve reads the lower half when told to read the upper."""

import numpy as np
import pytensor
import pytensor.tensor as pt
import scipy.linalg

a, b = pt.dmatrix("a"), pt.dvector("b")
x = pt.linalg.solve(a, b, assume_a="pos", lower=False, b_ndim=1)
f = pytensor.function([a, b], x, mode=pytensor.compile.mode.Mode("py", "fast_run"))

upper, rhs = np.array([[7.0, 2.0], [0.0, 1.0]]), np.array([1.0, 1.0])
np.testing.assert_allclose(f(upper, rhs), scipy.linalg.solve(upper, rhs, assume_a="pos", lower=False))
