"""Exits non-zero while the rewritten graph differs from the graph as written."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.compile.mode import Mode

p = pt.tensor("p", dtype="float64", shape=(None,))
y = pt.tensor("y", dtype="bool", shape=(None,))
z = pt.tensor("z", dtype="bool", shape=(None,))
inputs = [p, y, z]
outputs = [p**y * p**z, pt.exp(y) * pt.exp(z)]
values = [np.array([0.6, 0.3], "float64"), np.array([True, False], "bool"), np.array([True, True], "bool")]

got = pytensor.function(inputs, outputs, mode=Mode("cvm", "fast_run"))(*values)
as_written = pytensor.function(inputs, outputs, mode=Mode("py", None))(*values)
for result, expected in zip(got, as_written, strict=True):
    np.testing.assert_allclose(result, expected, rtol=1e-5, strict=True)
