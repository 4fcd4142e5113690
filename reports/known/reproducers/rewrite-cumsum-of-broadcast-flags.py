"""Exits non-zero while this holds: cumsum of a broadcast boolean raises."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.compile.mode import Mode

x = pt.tensor("x", dtype="bool", shape=(None,))
n = pt.tensor("n", dtype="int64", shape=())
inputs = [x, n]
outputs = [pt.cumsum(pt.alloc(x, n, 2), axis=0)]
values = [np.array([True, False], "bool"), np.array(3, "int64")]

got = pytensor.function(inputs, outputs, mode=Mode("cvm", "fast_run"))(*values)
as_written = pytensor.function(inputs, outputs, mode=Mode("py", None))(*values)
for result, expected in zip(got, as_written, strict=True):
    np.testing.assert_allclose(result, expected, rtol=1e-12, strict=True)
