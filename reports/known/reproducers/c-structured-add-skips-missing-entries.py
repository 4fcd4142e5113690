"""Exits non-zero while C and Python differ on adding NaN to the stored entries of a sparse matrix."""

import numpy as np
import pytensor
import pytensor.sparse as ps
import pytensor.tensor as pt
import scipy.sparse

a, v = ps.csr_matrix("a", dtype="float64"), pt.dvector("v")
results = [
    pytensor.function([a, v], ps.structured_add_s_v(a, v), mode=pytensor.compile.mode.Mode(linker, rewrites))(
        scipy.sparse.csr_matrix([[1.0, 0.0]]), [1.0, np.nan]
    ).toarray()
    for linker, rewrites in (("cvm", "fast_run"), ("py", None))
]
np.testing.assert_array_equal(*results)
