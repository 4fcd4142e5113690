"""Exits non-zero while Numba cannot compile a batched product of integers."""

import numpy as np
import pytensor
import pytensor.tensor as pt

a, b = pt.itensor3("a"), pt.itensor3("b")
f = pytensor.function([a, b], pt.blas.BatchedDot()(a, b), mode="NUMBA")
np.testing.assert_array_equal(f(np.array([[[2]]], "int32"), np.array([[[3]]], "int32")), [[[6]]])
