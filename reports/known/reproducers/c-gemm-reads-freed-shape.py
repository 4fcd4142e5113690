"""Exits non-zero while the c backend shows this fault: wrong_value. PyTensor must link a BLAS."""

import numpy as np
import pytensor
import pytensor.tensor as pt

a, b = pt.dmatrices("a", "b")
f = pytensor.function([a, b], a[:, ::-1] @ b[:, ::-1], mode=pytensor.compile.mode.Mode("c", "fast_run"))
x, y = np.arange(12.0).reshape(3, 4), np.arange(20.0).reshape(4, 5)
np.testing.assert_allclose(f(x, y), x[:, ::-1] @ y[:, ::-1])  # fails here
