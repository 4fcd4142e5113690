"""Exits non-zero while a diagonal outside the matrix gets a negative length."""

import numpy as np
import pytensor
import pytensor.tensor as pt

MODE = pytensor.compile.mode.Mode("py", "fast_run")
n = pt.lscalar("n")
f = pytensor.function([n], pt.diagonal(pt.eye(n), 5), mode=MODE)

np.testing.assert_allclose(f(3), np.zeros(0), strict=True)
