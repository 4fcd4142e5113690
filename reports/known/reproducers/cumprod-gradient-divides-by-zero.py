"""Exits non-zero while the gradient of cumprod is NaN at a zero."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.dvector("x")
gradient = pytensor.grad(pt.cumprod(x, axis=0).sum(), x)
f = pytensor.function([x], gradient, mode=pytensor.compile.mode.Mode("py", "fast_run"))
# The sum is x[0] + x[0] * x[1].
np.testing.assert_allclose(f(np.array([2.0, 0.0])), [1.0, 2.0])
