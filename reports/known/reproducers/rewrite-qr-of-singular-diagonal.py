"""Exits non-zero while Q of a singular diagonal matrix has a column of zeros."""

import numpy as np
import pytensor
import pytensor.tensor as pt

MODE = pytensor.compile.mode.Mode("py", "fast_run")
x = pt.dvector("x")
f = pytensor.function([x], abs(pt.linalg.qr(pt.diag(x))[0]), mode=MODE)

value = np.array([2.0, 0.0])
np.testing.assert_allclose(f(value), np.eye(2), strict=True)
