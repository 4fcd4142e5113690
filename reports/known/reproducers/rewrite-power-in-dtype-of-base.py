"""Exits non-zero while the rewritten graph differs from the graph as written."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.compile.mode import Mode

x = pt.tensor("x", dtype="int32", shape=(None,))
n = pt.tensor("n", dtype="int64", shape=(None,))
inputs = [x, n]
outputs = [x ** np.float64(2), n ** np.float64(4)]
values = [np.array([50000, 3], "int32"), np.array([100000, 2], "int64")]

got = pytensor.function(inputs, outputs, mode=Mode("cvm", "fast_run"))(*values)
as_written = pytensor.function(inputs, outputs, mode=Mode("py", None))(*values)
for result, expected in zip(got, as_written, strict=True):
    np.testing.assert_allclose(result, expected, rtol=1e-12, strict=True)
