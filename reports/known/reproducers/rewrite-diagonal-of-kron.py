"""Exits non-zero while the diagonal of kron is rewritten as if the factors were square."""

import numpy as np
import pytensor
import pytensor.tensor as pt

a, b = pt.dmatrix("a"), pt.dmatrix("b")
f = pytensor.function(
    [a, b], pt.diagonal(pt.linalg.kron(a, b)), mode=pytensor.compile.mode.Mode("py", "fast_run")
)

column, row = np.array([[1.0], [2.0]]), np.array([[3.0, 4.0]])
np.testing.assert_allclose(f(column, row), np.diagonal(np.kron(column, row)), strict=True)
