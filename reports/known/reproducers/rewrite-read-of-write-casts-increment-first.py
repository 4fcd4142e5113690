"""Exits non-zero while this holds: x[i].inc(y)[j] cuts y to a whole number before it adds it."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.compile.mode import Mode

x = pt.tensor("x", dtype="int64", shape=(None,))
y = pt.tensor("y", dtype="float64", shape=(None,))
inputs = [x, y]
outputs = [x[[4, 0, 2]].inc(y)[[2, 0, 4]]]
values = [np.array([1, 2, 3, 4, 5], "int64"), np.array([1.0, 1.0, -1.8], "float64")]

got = pytensor.function(inputs, outputs, mode=Mode("cvm", "fast_run"))(*values)
as_written = pytensor.function(inputs, outputs, mode=Mode("py", None))(*values)
for result, expected in zip(got, as_written, strict=True):
    np.testing.assert_allclose(result, expected, rtol=1e-12, strict=True)
