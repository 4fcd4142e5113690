"""Exits non-zero while a slice of a write is not clipped to the length of the array."""

import numpy as np
import pytensor
import pytensor.tensor as pt

MODE = pytensor.compile.mode.Mode("py", "fast_run")
x, y = pt.dvectors("x", "y")
f = pytensor.function([x, y], x[np.array([2, 0])].set(y)[:10], mode=MODE)

values = np.zeros(3), np.array([1.0, 2.0])
np.testing.assert_allclose(f(*values), np.array([2.0, 0.0, 1.0]), strict=True)
