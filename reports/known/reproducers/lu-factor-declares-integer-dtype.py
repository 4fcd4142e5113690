"""Exits non-zero while lu_factor of integers returns another dtype than it declares."""

import numpy as np
import pytensor
import pytensor.tensor as pt

a = pt.imatrix("a")
factors, _ = pt.linalg.lu_factor(a)
got = pytensor.function([a], factors, mode=pytensor.compile.mode.Mode("py", "fast_run"))(
    np.array([[2]], "int32")
)
assert got.dtype == factors.dtype, f"declared {factors.dtype}, got {got.dtype}"
