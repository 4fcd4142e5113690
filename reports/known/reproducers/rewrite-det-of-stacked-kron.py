"""Exits non-zero while the rewritten graph differs from the graph as written."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.compile.mode import Mode

a = pt.tensor("a", dtype="float64", shape=(None, None, None))
b = pt.tensor("b", dtype="float64", shape=(None, None, None))
inputs = [a, b]
outputs = [pt.linalg.det(pt.linalg.kron(a, b))]
values = [
    np.array(np.arange(8.0).reshape(2, 2, 2) + np.eye(2), "float64"),
    np.array(np.arange(8.0).reshape(2, 2, 2) - np.eye(2), "float64"),
]

got = pytensor.function(inputs, outputs, mode=Mode("cvm", "fast_run"))(*values)
as_written = pytensor.function(inputs, outputs, mode=Mode("py", None))(*values)
for result, expected in zip(got, as_written, strict=True):
    np.testing.assert_allclose(result, expected, rtol=1e-12, strict=True)
