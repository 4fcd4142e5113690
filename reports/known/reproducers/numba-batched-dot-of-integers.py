"""Exits non-zero while the numba backend shows this fault: error."""

import numpy as np
import pytensor
import pytensor.tensor as pt
import pytensor.tensor.blas.batched

a = pt.tensor("a", dtype="int32", shape=(None, None, None))
b = pt.tensor("b", dtype="int32", shape=(None, None, None))
outputs = [pytensor.tensor.blas.batched.BatchedDot()(a, b)]

values = [
    np.array([[[2]]], "int32"),
    np.array([[[1]]], "int32"),
]
f = pytensor.function([a, b], outputs, mode="NUMBA")
got = [np.array(result) for result in f(*values)]  # fails here
