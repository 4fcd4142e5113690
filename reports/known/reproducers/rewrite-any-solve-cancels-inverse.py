"""Exits non-zero while cho_solve with an inverse is rewritten to one product."""

import numpy as np
import pytensor
import pytensor.tensor as pt

MODE = pytensor.compile.mode.Mode("py", "fast_run")
a, b = pt.dmatrix("a"), pt.dvector("b")
f = pytensor.function([a, b], pt.linalg.cho_solve((pt.linalg.inv(a), True), b), mode=MODE)

factor, ones = np.array([[2.0, 0.0], [1.0, 3.0]]), np.ones(2)
np.testing.assert_allclose(f(factor, ones), factor.T @ factor @ ones, strict=True)
