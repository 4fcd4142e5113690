"""Exits non-zero while the rewritten graph differs from the graph as written."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.compile.mode import Mode

x = pt.tensor("x", dtype="float64", shape=(None, None))
mask = pt.tensor("mask", dtype="bool", shape=(None,))
inputs = [x, mask]
outputs = [x[mask].set(0.0), x[mask].sum()]
values = [np.array([[1.0, 2.0], [3.0, 4.0]], "float64"), np.array([True, False], "bool")]

got = pytensor.function(inputs, outputs, mode="JAX")(*values)
as_written = pytensor.function(inputs, outputs, mode=Mode("py", None))(*values)
for result, expected in zip(got, as_written, strict=True):
    np.testing.assert_allclose(result, expected, rtol=1e-12, strict=True)
