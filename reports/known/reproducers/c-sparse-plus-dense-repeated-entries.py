"""Exits non-zero while a sparse matrix plus a dense one keeps only the last of a repeated entry."""

import numpy as np
import pytensor
import pytensor.tensor as pt
import pytensor.sparse
import scipy.sparse

x, y = pytensor.sparse.csr_dmatrix("x"), pt.dmatrix("y")
f = pytensor.function([x, y], x + y, mode=pytensor.compile.mode.Mode("cvm", "fast_run"))

sparse = scipy.sparse.csr_matrix(([2.0, 3.0], [0, 0], [0, 2]), shape=(1, 2))  # (0, 0) is stored twice
np.testing.assert_array_equal(f(sparse, np.ones((1, 2))), [[6.0, 1.0]])
