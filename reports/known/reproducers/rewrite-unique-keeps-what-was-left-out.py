"""Exits non-zero while unique keeps a value that is repeated zero times."""

import numpy as np
import pytensor
import pytensor.tensor as pt

MODE = pytensor.compile.mode.Mode("py", "fast_run")
x = pt.dvector("x")
f = pytensor.function([x], pt.unique(pt.repeat(x, np.array([1, 0, 2]))), mode=MODE)

value = np.array([1.0, 2.0, 3.0])
np.testing.assert_allclose(f(value), np.array([1.0, 3.0]), strict=True)
