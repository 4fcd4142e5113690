"""Exits non-zero while the gradient of clip goes to a bound that was not chosen."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x, low, high = pt.dscalars("x", "low", "high")
clipped = pt.clip(x, low, high)
f = pytensor.function(
    [x, low, high], [clipped, pytensor.grad(clipped, high)], mode=pytensor.compile.mode.Mode("py", "fast_run")
)
value, slope = f(0.0, 1.0, -1.0)
assert value == f(0.0, 1.0, -1.1)[0] == 1.0
np.testing.assert_allclose(slope, 0.0)
