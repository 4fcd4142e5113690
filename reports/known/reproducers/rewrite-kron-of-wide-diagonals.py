"""Exits non-zero while this holds: kron of diagonal matrices is square, also where they are not."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.assumptions.specify import assume
from pytensor.compile.mode import Mode

a = pt.tensor("a", dtype="float64", shape=(None, None))
b = pt.tensor("b", dtype="float64", shape=(None, None))
inputs = [a, b]
outputs = [pt.linalg.kron(assume(a, diagonal=True), assume(b, diagonal=True))]
values = [
    np.array([[1.0, 0.0, 0.0], [0.0, 2.0, 0.0]], "float64"),
    np.array([[3.0, 0.0], [0.0, 4.0]], "float64"),
]

got = pytensor.function(inputs, outputs, mode=Mode("cvm", "fast_run"))(*values)
as_written = pytensor.function(inputs, outputs, mode=Mode("py", None))(*values)
for result, expected in zip(got, as_written, strict=True):
    np.testing.assert_allclose(result, expected, rtol=1e-12, strict=True)
