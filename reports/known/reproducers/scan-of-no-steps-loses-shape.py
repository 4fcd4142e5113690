"""Exits non-zero while a Scan of no steps loses the other axes of its output."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="float64", shape=(None, 3))
rows = pytensor.scan(pt.cumsum, sequences=[x])[0]
f = pytensor.function([x], rows, mode=pytensor.compile.mode.Mode("py", "fast_run"))
np.testing.assert_equal(f(np.zeros((0, 3))).shape, (0, 3))
