"""Exits non-zero while the determinant of each rectangular block is taken."""

import numpy as np
import pytensor
import pytensor.tensor as pt

MODE = pytensor.compile.mode.Mode("py", "fast_run")
a = pt.dmatrix("a")
f = pytensor.function([a], pt.linalg.det(pt.linalg.block_diag(a, a.T)), mode=MODE)

value = np.array([[1.0, 2.0]])
np.testing.assert_allclose(f(value), np.array(0.0), atol=1e-12, strict=True)
