"""Exits non-zero while this holds: arange(n).shape[0] is n for a negative n, not 0."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.compile.mode import Mode

n = pt.tensor("n", dtype="int64", shape=())
inputs = [n]
outputs = [pt.arange(n).shape[0]]
values = [np.array(-2, "int64")]

got = pytensor.function(inputs, outputs, mode=Mode("cvm", "fast_run"))(*values)
as_written = pytensor.function(inputs, outputs, mode=Mode("py", None))(*values)
for result, expected in zip(got, as_written, strict=True):
    np.testing.assert_allclose(result, expected, rtol=1e-12, strict=True)
