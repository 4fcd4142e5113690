"""Exits non-zero while unique keeps every NaN on PyTorch."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.dvector("x")
f = pytensor.function([x], pt.unique(x), mode="PYTORCH")

values = np.array([1.0, np.nan, np.nan])
np.testing.assert_array_equal(f(values), np.unique(values))
