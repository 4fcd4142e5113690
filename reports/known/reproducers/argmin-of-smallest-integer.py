"""Exits non-zero while argmin misses the smallest integer of its dtype."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.bvector("x")
f = pytensor.function([x], pt.argmin(x), mode=pytensor.compile.mode.Mode("py", "fast_run"))
np.testing.assert_equal(f(np.array([1, -128], "int8")), 1)
