"""Exits non-zero while tensorsolve declares a matrix for a result of another rank."""

import numpy as np
import pytensor
import pytensor.tensor as pt

a, b = pt.dtensor3("a"), pt.dmatrix("b")
x = pt.linalg.tensorsolve(a, b)
got = pytensor.function([a, b], x, mode=pytensor.compile.mode.Mode("py", "fast_run"))(
    np.eye(6).reshape(2, 3, 6), np.ones((2, 3))
)
assert got.ndim == x.ndim, f"declared {x.ndim} dimensions, got {got.ndim}"
