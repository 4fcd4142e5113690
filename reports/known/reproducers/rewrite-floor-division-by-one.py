"""Exits non-zero while x // 1 is rewritten to x for floats."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.dvector("x")
f = pytensor.function([x], x // 1, mode=pytensor.compile.mode.Mode("py", "fast_run"))

value = np.array([-2.7, 0.5, 3.2])
np.testing.assert_array_equal(f(value), value // 1)
