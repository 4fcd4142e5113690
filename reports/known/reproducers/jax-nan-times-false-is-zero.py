"""Exits non-zero while NaN times False is zero on JAX."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x, mask = pt.dvector("x"), pt.vector("mask", dtype="bool")
f = pytensor.function([x, mask], x * mask, mode="JAX")
np.testing.assert_array_equal(f([np.nan, 2.0], [False, True]), [np.nan, 2.0])
