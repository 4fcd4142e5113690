"""Exits non-zero while PyTorch cannot take abs of booleans."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.vector("x", dtype="bool")
f = pytensor.function([x], abs(x), mode="PYTORCH")

values = np.arange(24) % 2 == 0
np.testing.assert_array_equal(f(values), values)
