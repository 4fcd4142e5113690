"""Exits non-zero while Numba's gradient of a sparse product depends on the order of the stored entries."""

import numpy as np
import pytensor
import pytensor.sparse as ps
import scipy.sparse

a, b, g = (ps.csr_matrix(name, dtype="float64") for name in "abg")
f = pytensor.function([a, b, g], ps.structured_dot_grad(a, b, g), mode="NUMBA")

row = scipy.sparse.csr_matrix([[1.0, 2.0]])
unsorted = scipy.sparse.csr_matrix(([2.0, 1.0], [1, 0], [0, 2]), shape=(1, 2))
np.testing.assert_array_equal(f(scipy.sparse.csr_matrix([[1.0]]), unsorted, row).toarray(), [[5.0]])
