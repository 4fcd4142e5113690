"""Exits non-zero while a gradient is NaN where an exp overflows and the value is still right."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.dscalar("x")
capped = pt.minimum(pt.exp(x), 5)
f = pytensor.function(
    [x], [capped, pytensor.grad(capped, x)], mode=pytensor.compile.mode.Mode("py", "fast_run")
)
np.testing.assert_allclose(f(800.0), [5.0, 0.0])
