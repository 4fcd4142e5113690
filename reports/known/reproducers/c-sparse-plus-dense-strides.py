"""Exits non-zero while a sparse matrix plus a Fortran-ordered one puts the sums in the wrong places."""

import numpy as np
import pytensor
import pytensor.tensor as pt
import pytensor.sparse
import scipy.sparse

x, y = pytensor.sparse.csr_dmatrix("x"), pt.dmatrix("y")
f = pytensor.function([x, y], x + y, mode=pytensor.compile.mode.Mode("cvm", "fast_run"))

sparse, dense = scipy.sparse.csr_matrix([[0.0, 5.0, 0.0], [0.0, 0.0, 0.0]]), np.ones((2, 3), order="F")
np.testing.assert_array_equal(f(sparse, dense), sparse.toarray() + dense)
