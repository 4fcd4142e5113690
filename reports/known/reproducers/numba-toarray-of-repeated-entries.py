"""Exits non-zero while the numba backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.sparse
import scipy.sparse

x = pytensor.sparse.matrix("csr", "x", dtype="float64")
outputs = [pytensor.sparse.dense_from_sparse(x)]

values = [scipy.sparse.csr_matrix((np.array([1.2994008763175557, -1.9320467571315347, 2.362550078273328, -1.656634093159009, 0.0950778919898605, -0.7523525220500109, 2.6771231381104768, 2.1823941287612927, -2.0782690161271824, -1.2228205665773175], "float64"), [1, 0, 0, 4, 1, 1, 4, 1, 1, 3], [0, 1, 4, 7, 10]), shape=(4, 5))]
f = pytensor.function([x], outputs, mode="NUMBA")
got = np.array(f(*values)[0])
expected = np.array([[0.0, 1.2994008763175557, 0.0, 0.0, 0.0], [0.43050332114179324, 0.0, 0.0, 0.0, -1.656634093159009], [0.0, -0.6572746300601504, 0.0, 0.0, 2.6771231381104768], [0.0, 0.10412511263411028, 0.0, -1.2228205665773175, 0.0]], "float64")
np.testing.assert_allclose(got, expected, rtol=0, atol=5e-14)
