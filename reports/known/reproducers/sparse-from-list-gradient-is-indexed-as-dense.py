"""Exits non-zero while the gradient of construct_sparse_from_list raises."""

import numpy as np
import pytensor
import pytensor.sparse as ps
import pytensor.tensor as pt

values = pt.dmatrix("values")
placed = ps.construct_sparse_from_list(pt.zeros((3, 2)), 2 * values, np.array([2, 0]))
f = pytensor.function(
    [values],
    pytensor.grad(pt.sqr(ps.dense_from_sparse(placed)).sum(), values),
    mode=pytensor.compile.mode.Mode("cvm", "fast_run"),
)
np.testing.assert_array_equal(f(np.ones((2, 2))), np.full((2, 2), 8.0))
