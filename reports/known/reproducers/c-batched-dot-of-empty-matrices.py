"""Exits non-zero while the cvm backend shows this fault: error. PyTensor must link a BLAS."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.tensor.blas import BatchedDot

a, b = pt.dtensor3("a"), pt.dtensor3("b")
f = pytensor.function([a, b], BatchedDot()(a, b), mode=pytensor.compile.mode.Mode("cvm", "fast_run"))
got = f(np.zeros((2, 3, 0)), np.zeros((2, 0, 5)))  # fails here
np.testing.assert_array_equal(got, np.zeros((2, 3, 5)))
