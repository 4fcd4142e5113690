"""Exits non-zero while a gradient through a sparse matrix is too large at a repeated entry."""

import numpy as np
import pytensor
import pytensor.sparse as ps
import pytensor.tensor as pt
import scipy.sparse

x, v = ps.csr_dmatrix("x"), pt.dvector("v")
cost = pt.sqr(ps.dense_from_sparse(ps.col_scale(x, v))).sum()
f = pytensor.function(
    [x, v], [cost, pytensor.grad(cost, v)], mode=pytensor.compile.mode.Mode("py", "fast_run")
)

value, gradient = f(scipy.sparse.csr_matrix(([1.0, 2.0], [0, 0], [0, 2]), shape=(1, 2)), [1.0, 1.0])
assert value == 9.0
np.testing.assert_allclose(gradient, [18.0, 0.0])
