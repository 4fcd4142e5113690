"""Exits non-zero while expm of int8 returns another dtype than it declares."""

import numpy as np
import pytensor
import pytensor.tensor as pt

a = pt.bmatrix("a")
result = pt.linalg.expm(a)
f = pytensor.function([a], result, mode=pytensor.compile.mode.Mode("py", "fast_run"))
assert f(np.int8([[1, 2], [0, 1]])).dtype == result.dtype
