"""Exits non-zero while the last rows of a short map are padded."""

import numpy as np
import pytensor
import pytensor.tensor as pt

MODE = pytensor.compile.mode.Mode("py", "fast_run")
x = pt.dmatrix("x")
rows, _ = pytensor.scan(pt.cumsum, sequences=[x])
f = pytensor.function([x], rows[-3:], mode=MODE)

np.testing.assert_allclose(f(np.ones((2, 2))), np.array([[1.0, 2.0], [1.0, 2.0]]), strict=True)
