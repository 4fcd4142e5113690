"""Exits non-zero while the gradient of xlogy(0, y) in y is NaN at y = 0."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x, y = pt.dscalars("x", "y")
f = pytensor.function(
    [x, y], pytensor.grad(pt.special.xlogy(x, y), y), mode=pytensor.compile.mode.Mode("py", "fast_run")
)
np.testing.assert_allclose(f(0.0, 0.0), 0.0)
