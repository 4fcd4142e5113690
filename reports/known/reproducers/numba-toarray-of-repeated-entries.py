"""Exits non-zero while Numba's toarray keeps only the last of a repeated entry."""

import numpy as np
import pytensor
import pytensor.sparse
import scipy.sparse

x = pytensor.sparse.csr_dmatrix("x")
f = pytensor.function([x], pytensor.sparse.dense_from_sparse(x), mode="NUMBA")

sparse = scipy.sparse.csr_matrix(([2.0, 3.0], [0, 0], [0, 2]), shape=(1, 2))  # (0, 0) is stored twice
np.testing.assert_array_equal(f(sparse), [[5.0, 0.0]])
