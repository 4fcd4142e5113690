"""Exits non-zero while the gradient of a maximum is multiplied by the number of ties."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.dscalar("x")
f = pytensor.function(
    [x], pytensor.grad(pt.stack([x, x, x]).max(), x), mode=pytensor.compile.mode.Mode("py", "fast_run")
)
np.testing.assert_allclose(f(2.0), 1.0)
