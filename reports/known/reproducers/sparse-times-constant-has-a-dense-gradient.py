"""Exits non-zero while the gradient through a sparse matrix times a constant raises."""

import numpy as np
import pytensor
import pytensor.sparse
import pytensor.tensor as pt

x = pt.dmatrix("x")
cost = pytensor.sparse.dense_from_sparse(pytensor.sparse.csc_from_dense(x) * 2).sum()
f = pytensor.function([x], pytensor.grad(cost, x), mode=pytensor.compile.mode.Mode("cvm", "fast_run"))
np.testing.assert_array_equal(f(np.ones((2, 3))), np.full((2, 3), 2.0))
