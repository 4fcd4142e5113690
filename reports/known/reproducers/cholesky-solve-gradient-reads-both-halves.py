"""Exits non-zero while the gradient of cho_solve depends on the half that cho_solve ignores."""

import numpy as np
import pytensor
import pytensor.tensor as pt

c, b = pt.dmatrix("c"), pt.dvector("b")
cost = pt.linalg.cho_solve((c, True), b, b_ndim=1).sum()
f = pytensor.function(
    [c, b], [cost, pytensor.grad(cost, c)], mode=pytensor.compile.mode.Mode("py", "fast_run")
)

factor = np.array([[2.0, 5.0], [1.0, 3.0]])  # the 5 lies outside the lower triangle
value, gradient = f(factor, [1.0, 2.0])
clean_value, clean_gradient = f(np.tril(factor), [1.0, 2.0])
np.testing.assert_allclose(value, clean_value)
np.testing.assert_allclose(gradient, clean_gradient)
