"""Exits non-zero while the pivoted QR of a diagonal matrix does not pivot."""

import numpy as np
import pytensor
import pytensor.tensor as pt

MODE = pytensor.compile.mode.Mode("py", "fast_run")
x = pt.dvector("x")
f = pytensor.function([x], abs(pt.linalg.qr(pt.diag(x), pivoting=True)[1]), mode=MODE)

value = np.array([1.0, 3.0])
np.testing.assert_allclose(f(value), np.diag([3.0, 1.0]), strict=True)
