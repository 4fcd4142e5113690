"""Exits non-zero while a pair of triangular solves loses unit_diagonal."""

import numpy as np
import pytensor
import pytensor.tensor as pt

MODE = pytensor.compile.mode.Mode("py", "fast_run")
a, b = pt.dmatrix("a"), pt.dvector("b")
factor = pt.linalg.cholesky(a)
half = pt.linalg.solve_triangular(factor, b, lower=True, unit_diagonal=True)
f = pytensor.function([a, b], pt.linalg.solve_triangular(factor.T, half, unit_diagonal=True), mode=MODE)

np.testing.assert_allclose(f(4 * np.eye(2), np.ones(2)), np.ones(2))
