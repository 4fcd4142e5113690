"""Exits non-zero while small integers cannot be compared with a larger Python integer."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.bvector("x")
f = pytensor.function([x], x < 300, mode=pytensor.compile.mode.Mode("py", "fast_run"))
np.testing.assert_array_equal(f(np.int8([1, 100])), np.int8([1, 100]) < 300)
