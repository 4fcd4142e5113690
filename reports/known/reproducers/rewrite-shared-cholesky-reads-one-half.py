"""Exits non-zero while asking for its gradient changes the result of a positive definite solve."""

import numpy as np
import pytensor
import pytensor.tensor as pt

a, b = pt.dmatrix("a"), pt.dvector("b")
x = pt.linalg.solve(a, b, assume_a="pos")
f = pytensor.function(
    [a, b], [x, pytensor.grad(x.sum(), b)], mode=pytensor.compile.mode.Mode("py", "fast_run")
)

whole = np.array([[4.0, 1.0], [1.0, 3.0]])
np.testing.assert_allclose(f(np.triu(whole), [1.0, 2.0]), f(whole, [1.0, 2.0]))
