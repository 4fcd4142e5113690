"""Exits non-zero while the gradient of solve is not zero in an element that solve never reads."""

import numpy as np
import pytensor
import pytensor.tensor as pt

a, b = pt.dmatrix("a"), pt.dvector("b")
cost = pt.linalg.solve(a, b, assume_a="tridiagonal").sum()
f = pytensor.function(
    [a, b], [cost, pytensor.grad(cost, a)], mode=pytensor.compile.mode.Mode("py", "fast_run")
)

matrix, right = np.array([[4.0, 1, 0], [1, 5, 2], [0, 1, 6]]), [1.0, 2, 3]
value, gradient = f(matrix, right)
assert f(matrix + np.eye(3, k=2), right)[0] == value
np.testing.assert_allclose(gradient[0, 2], 0.0, atol=1e-12)
