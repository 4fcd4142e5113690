"""Exits non-zero while the diagonal of block_diag ignores its offset."""

import numpy as np
import pytensor
import pytensor.tensor as pt

MODE = pytensor.compile.mode.Mode("py", "fast_run")
a, b = pt.dmatrices("a", "b")
f = pytensor.function([a, b], pt.diagonal(pt.linalg.block_diag(a, b), 1), mode=MODE)

block = np.array([[1.0, 2.0], [3.0, 4.0]])
np.testing.assert_allclose(f(block, block), np.array([2.0, 0.0, 2.0]), strict=True)
