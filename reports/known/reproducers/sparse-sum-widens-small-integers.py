"""Exits non-zero while the sum of a sparse int8 matrix has another dtype than it declares."""

import numpy as np
import pytensor
import pytensor.sparse as ps
import scipy.sparse

x = ps.csr_matrix("x", dtype="int8")
total = ps.sp_sum(x)
f = pytensor.function([x], total, mode=pytensor.compile.mode.Mode("py", "fast_run"))
assert f(scipy.sparse.csr_matrix(np.int8([[1, 2]]))).dtype == total.dtype
