"""Exits non-zero while the Python backend cannot work in place on the result of a solve."""

import numpy as np
import pytensor
import pytensor.tensor as pt

a, b = pt.dmatrix("a"), pt.dvector("b")
output = pt.exp(pt.linalg.solve(a, 2 * b, b_ndim=1))
f = pytensor.function([a, b], output, mode=pytensor.compile.mode.Mode("py", "fast_run"))
np.testing.assert_allclose(f([[1.0, 2.0], [3.0, 4.0]], [0.5, 0.5]), np.exp([-1.0, 1.0]))
