"""Exits non-zero while an ifelse with one result raises on PyTorch."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.ifelse import ifelse

flag, x, y = pt.bscalar("flag"), pt.dvector("x"), pt.dvector("y")
f = pytensor.function([flag, x, y], ifelse(flag, x, y), mode="PYTORCH")

np.testing.assert_allclose(f(np.int8(1), np.ones(2), np.zeros(2)), [1.0, 1.0])
