"""Exits non-zero while the gradient of betaincinv is lost for large shapes."""

import numpy as np
import pytensor
import pytensor.tensor as pt

p = pt.dscalar("p")
quantile = pt.betaincinv(np.float64(800), np.float64(800), p)
f = pytensor.function(
    [p], [quantile, pytensor.grad(quantile, p)], mode=pytensor.compile.mode.Mode("py", "fast_run")
)
np.testing.assert_allclose(f(0.5)[1], (f(0.5001)[0] - f(0.4999)[0]) / 0.0002, rtol=1e-4)
