"""Exits non-zero while the gradient of a product of two sparse matrices raises on the C backend."""

import numpy as np
import pytensor
import pytensor.sparse as ps
import pytensor.tensor as pt

x = pt.dmatrix("x")
cost = ps.dense_from_sparse(ps.structured_dot(ps.csr_from_dense(x), ps.csr_from_dense(x + 1))).sum()
f = pytensor.function([x], pytensor.grad(cost, x), mode=pytensor.compile.mode.Mode("cvm", "fast_run"))
np.testing.assert_array_equal(f(np.ones((2, 2))), np.full((2, 2), 6.0))
