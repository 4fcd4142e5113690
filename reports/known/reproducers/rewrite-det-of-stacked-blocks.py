"""Exits non-zero while determinants of stacked blocks are multiplied along the stack."""

import numpy as np
import pytensor
import pytensor.tensor as pt

MODE = pytensor.compile.mode.Mode("py", "fast_run")
a, b = pt.dtensor3s("a", "b")
f = pytensor.function([a, b], pt.linalg.det(pt.linalg.block_diag(a, b)), mode=MODE)

values = np.array([[[2.0]], [[3.0]]]), np.array([[[5.0]], [[7.0]]])
np.testing.assert_allclose(f(*values), np.array([10.0, 21.0]), strict=True)
