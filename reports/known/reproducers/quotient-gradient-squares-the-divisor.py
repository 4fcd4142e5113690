"""Exits non-zero while the gradient of a quotient of two tiny numbers is NaN."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.dscalar("x")
quotient = pt.exp(-pt.sqr(x)) / pt.erfc(x)
f = pytensor.function(
    [x], [quotient, pytensor.grad(quotient, x)], mode=pytensor.compile.mode.Mode("py", "fast_run")
)
np.testing.assert_allclose(f(20.0), [35.4933, 1.7703], rtol=1e-4)
