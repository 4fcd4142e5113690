"""Exits non-zero while the rewritten graph differs from the graph as written."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.compile.mode import Mode

a = pt.tensor("a", dtype="float64", shape=(None, None, None, None))
b = pt.tensor("b", dtype="float64", shape=(None, None, None, None))
inputs = [a, b]
outputs = [a @ b]
values = [np.array(np.zeros((2, 2, 3, 0)), "float64"), np.array(np.zeros((2, 2, 0, 3)), "float64")]

got = pytensor.function(inputs, outputs, mode=Mode("cvm", "fast_run"))(*values)
as_written = pytensor.function(inputs, outputs, mode=Mode("py", None))(*values)
for result, expected in zip(got, as_written, strict=True):
    np.testing.assert_allclose(result, expected, rtol=1e-12, strict=True)
