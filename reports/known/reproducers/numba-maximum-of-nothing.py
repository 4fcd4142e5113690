"""Exits non-zero while Numba gives a maximum over an axis of length 0."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.dmatrix("x")
f = pytensor.function([x], pt.max(x, axis=0), mode="NUMBA")
np.testing.assert_raises(Exception, lambda: f(np.zeros((0, 3))))
