"""Exits non-zero while sign(1 / x) is taken as sign(x) at zero and infinity."""

import numpy as np
import pytensor
import pytensor.tensor as pt

MODE = pytensor.compile.mode.Mode("py", "fast_run")
x = pt.dvector("x")
f = pytensor.function([x], pt.sign(1 / x), mode=MODE)

value = np.array([0.0, np.inf])
np.testing.assert_allclose(f(value), np.array([1.0, 0.0]), strict=True)
