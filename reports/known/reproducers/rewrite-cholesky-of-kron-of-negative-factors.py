"""Exits non-zero while each factor of a positive definite kron is factored alone."""

import numpy as np
import pytensor
import pytensor.tensor as pt

MODE = pytensor.compile.mode.Mode("py", "fast_run")
a, b = pt.dmatrices("a", "b")
f = pytensor.function([a, b], pt.linalg.cholesky(pt.linalg.kron(a, b)), mode=MODE)

value = -np.eye(2)
np.testing.assert_allclose(f(value, value), np.eye(4), strict=True)
