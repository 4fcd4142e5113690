"""Exits non-zero while the permutation of a 1 by 1 LU has another dtype than declared."""

import numpy as np
import pytensor
import pytensor.tensor as pt

a = pt.dmatrix("a")
indices = pt.linalg.lu(a, p_indices=True)[0]
got = pytensor.function([a], indices, mode=pytensor.compile.mode.Mode("py", "fast_run"))([[1.0]])
assert got.dtype == indices.dtype, f"declared {indices.dtype}, got {got.dtype}"
