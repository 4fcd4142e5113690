"""Exits non-zero while this holds: v @ v.T is the identity for the eigenvectors of eigh(a, b)."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.compile.mode import Mode

a = pt.tensor("a", dtype="float64", shape=(None, None))
b = pt.tensor("b", dtype="float64", shape=(None, None))
inputs = [a, b]
v = pt.linalg.eigh(a, b)[1]
outputs = [v @ v.T]
values = [np.array([[4.0, 1.0], [1.0, 3.0]], "float64"), np.array([[2.0, 0.5], [0.5, 5.0]], "float64")]

got = pytensor.function(inputs, outputs, mode=Mode("cvm", "fast_run"))(*values)
as_written = pytensor.function(inputs, outputs, mode=Mode("py", None))(*values)
for result, expected in zip(got, as_written, strict=True):
    np.testing.assert_allclose(result, expected, rtol=1e-12, strict=True)
