"""Exits non-zero while erfc(-x) - 1 is taken as erf(x) for an unsigned x."""

import numpy as np
import pytensor
import pytensor.tensor as pt

MODE = pytensor.compile.mode.Mode("py", "fast_run")
x = pt.vector("x", dtype="uint8")
f = pytensor.function([x], pt.erfc(-x) - 1, mode=MODE)

value = np.array([3], "uint8")
np.testing.assert_allclose(f(value), np.array([-1], "float32"), strict=True)
