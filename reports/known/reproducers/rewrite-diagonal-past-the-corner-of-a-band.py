"""Exits non-zero while the rewritten graph differs from the graph as written."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.compile.mode import Mode

x = pt.tensor("x", dtype="float64", shape=(None,))
inputs = [x]
outputs = [pt.diagonal(pt.diag(x), offset=-4)]
values = [np.array([1.0, 2.0], "float64")]

got = pytensor.function(inputs, outputs, mode=Mode("cvm", "fast_run"))(*values)
as_written = pytensor.function(inputs, outputs, mode=Mode("py", None))(*values)
for result, expected in zip(got, as_written, strict=True):
    np.testing.assert_allclose(result, expected, rtol=1e-12, strict=True)
