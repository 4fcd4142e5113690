"""Exits non-zero while Numba cancels infinity against itself."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x, y = pt.dvectors("x", "y")
f = pytensor.function([x, y], pt.exp(x) * pt.exp(y) / pt.exp(x - 1), mode="NUMBA")

np.testing.assert_equal(f(np.full(12, np.inf), np.ones(12)), np.nan)
