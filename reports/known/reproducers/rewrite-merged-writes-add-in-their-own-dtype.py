"""Exits non-zero while this holds: Two increments of a float array by int8 values wrap."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.compile.mode import Mode

x = pt.tensor("x", dtype="float64", shape=(None,))
a = pt.tensor("a", dtype="int8", shape=(None,))
b = pt.tensor("b", dtype="int8", shape=(None,))
inputs = [x, a, b]
outputs = [x[1:].inc(a)[1:].inc(b)]
values = [np.array([1.0, 2.0, 3.0], "float64"), np.array([100, 1], "int8"), np.array([100, 2], "int8")]

got = pytensor.function(inputs, outputs, mode=Mode("cvm", "fast_run"))(*values)
as_written = pytensor.function(inputs, outputs, mode=Mode("py", None))(*values)
for result, expected in zip(got, as_written, strict=True):
    np.testing.assert_allclose(result, expected, rtol=1e-12, strict=True)
