"""Exits non-zero while a backward slice of one element reads the first."""

import numpy as np
import pytensor
import pytensor.tensor as pt

MODE = pytensor.compile.mode.Mode("py", "fast_run")
x = pt.tensor("x", dtype="float64", shape=(3,))
f = pytensor.function([x], x[::-1][:1].sum(), mode=MODE)

value = np.array([1.0, 2.0, 3.0])
np.testing.assert_allclose(f(value), np.array(3.0), strict=True)
