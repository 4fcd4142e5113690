"""Exits non-zero while the pseudo-inverse of a diagonal matrix divides by zero."""

import numpy as np
import pytensor
import pytensor.tensor as pt

MODE = pytensor.compile.mode.Mode("py", "fast_run")
x = pt.dvector("x")
f = pytensor.function([x], pt.linalg.pinv(pt.diag(x)), mode=MODE)

value = np.array([2.0, 0.0])
np.testing.assert_allclose(f(value), np.diag([0.5, 0.0]), strict=True)
