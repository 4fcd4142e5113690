"""Exits non-zero while cumsum of small integers returns another dtype than it declares."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.bmatrix("x")
sums = pt.cumsum(x, axis=1)
got = pytensor.function([x], sums, mode=pytensor.compile.mode.Mode("py", "fast_run"))(np.array([[1]], "int8"))
assert got.dtype == sums.dtype, f"declared {sums.dtype}, got {got.dtype}"
