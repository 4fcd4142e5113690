"""Exits non-zero while PyTorch cannot compile a power."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x, y = pt.dvector("x"), pt.dvector("y")
f = pytensor.function([x, y], x**y, mode="PYTORCH")

np.testing.assert_allclose(f(np.array([2.0]), np.array([3.0])), [8.0])
