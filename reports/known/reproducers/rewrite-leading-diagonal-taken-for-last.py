"""Exits non-zero while the rewritten graph differs from the graph as written."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.compile.mode import Mode

x = pt.tensor("x", dtype="float64", shape=(None, None))
y = pt.tensor("y", dtype="float64", shape=(None, None, None))
inputs = [x, y]
i = pt.arange(3)
outputs = [pt.zeros((3, 3, 3))[i, i].set(x) @ y]
values = [
    np.array(np.arange(9.0).reshape(3, 3), "float64"),
    np.array(np.arange(27.0).reshape(3, 3, 3), "float64"),
]

got = pytensor.function(inputs, outputs, mode=Mode("cvm", "fast_run"))(*values)
as_written = pytensor.function(inputs, outputs, mode=Mode("py", None))(*values)
for result, expected in zip(got, as_written, strict=True):
    np.testing.assert_allclose(result, expected, rtol=1e-12, strict=True)
