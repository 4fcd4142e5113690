"""Exits non-zero while x ** -0.5 is NaN at minus infinity."""

import numpy as np
import pytensor
import pytensor.tensor as pt

MODE = pytensor.compile.mode.Mode("py", "fast_run")
x = pt.dvector("x")
f = pytensor.function([x], x**-0.5, mode=MODE)

value = np.array([-np.inf])
np.testing.assert_allclose(f(value), np.zeros(1), strict=True)
