"""Exits non-zero while this holds: A sum of no elements is NaN if they would have been infinite."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.compile.mode import Mode

n = pt.tensor("n", dtype="int64", shape=())
s = pt.tensor("s", dtype="float64", shape=())
inputs = [n, s]
outputs = [pt.alloc(-np.inf, n).sum(), (pt.arange(n) / s).sum()]
values = [np.array(0, "int64"), np.array(0.0, "float64")]

got = pytensor.function(inputs, outputs, mode=Mode("cvm", "fast_run"))(*values)
as_written = pytensor.function(inputs, outputs, mode=Mode("py", None))(*values)
for result, expected in zip(got, as_written, strict=True):
    np.testing.assert_allclose(result, expected, rtol=1e-12, strict=True)
