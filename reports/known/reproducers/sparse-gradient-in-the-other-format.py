"""Exits non-zero while the gradient of a CSR matrix minus a CSC one comes out transposed."""

import numpy as np
import pytensor
import pytensor.sparse as ps
import pytensor.tensor as pt

x, y = pt.dmatrices("x", "y")
weights = np.array([[1.0, 2.0], [3.0, 4.0]])
cost = (ps.dense_from_sparse(ps.csr_from_dense(x) - ps.csc_from_dense(y)) * weights).sum()
f = pytensor.function([x, y], pytensor.grad(cost, y), mode=pytensor.compile.mode.Mode("py", "fast_run"))
np.testing.assert_array_equal(f(np.full((2, 2), 3.0), np.ones((2, 2))), -weights)
