"""Exits non-zero while the numba backend shows this fault: wrong_value."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x, y = pt.dvector("x"), pt.dvector("y")
f = pytensor.function([x, y], x**2.5 + y, mode="NUMBA")
np.testing.assert_array_equal(f([-np.inf], [1.0]), [np.inf])
