"""Exits non-zero while pt.eq gives one Python bool on PyTorch."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x, y = pt.dvector("x"), pt.dvector("y")
f = pytensor.function([x, y], pt.switch(pt.eq(x, y), x, 0.0), mode="PYTORCH")

np.testing.assert_array_equal(f(np.array([1.0, 2.0]), np.array([1.0, 3.0])), [1.0, 0.0])
