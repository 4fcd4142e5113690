"""Exits non-zero while Numba's gradient of picked rows keeps only the last of a repeated entry."""

import numpy as np
import pytensor
import pytensor.tensor as pt
import pytensor.sparse
import scipy.sparse

x, g, i = pytensor.sparse.csr_dmatrix("x"), pytensor.sparse.csr_dmatrix("g"), pt.lvector("i")
f = pytensor.function([x, i, g], pytensor.sparse.basic.get_item_list_grad(x, i, g), mode="NUMBA")

sparse = scipy.sparse.csr_matrix(([2.0, 3.0], [0, 0], [0, 2]), shape=(1, 2))  # (0, 0) is stored twice
got = f(scipy.sparse.csr_matrix(np.eye(2)), [1], sparse)
np.testing.assert_array_equal(got.toarray(), [[0.0, 0.0], [5.0, 0.0]])
