"""Exits non-zero while a batch of tridiagonal solves with one matrix of two rows raises."""

import numpy as np
import pytensor
import pytensor.tensor as pt

a, b = pt.dmatrix("a"), pt.dtensor3("b")
solved = pt.linalg.solve(a, b, assume_a="tridiagonal")
f = pytensor.function([a, b], solved, mode=pytensor.compile.mode.Mode("cvm", "fast_run"))
np.testing.assert_allclose(f(2 * np.eye(2), np.ones((3, 2, 1))), np.full((3, 2, 1), 0.5))
