"""Exits non-zero while the diagonal of an elementwise result comes out transposed."""

import numpy as np
import pytensor
import pytensor.tensor as pt

MODE = pytensor.compile.mode.Mode("py", "fast_run")
x = pt.dtensor3("x")
f = pytensor.function([x], pt.diagonal(2 * x), mode=MODE)

value = np.arange(27.0).reshape(3, 3, 3)
np.testing.assert_allclose(f(value), np.diagonal(2 * value), strict=True)
