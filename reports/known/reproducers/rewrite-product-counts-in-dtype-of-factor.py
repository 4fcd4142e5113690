"""Exits non-zero while this holds: prod(s * x) takes the scalar s only once for a boolean x."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.compile.mode import Mode

s = pt.tensor("s", dtype="float64", shape=())
x = pt.tensor("x", dtype="bool", shape=(None,))
inputs = [s, x]
outputs = [pt.prod(s * x)]
values = [np.array(-4.0, "float64"), np.array([True, True, True], "bool")]

got = pytensor.function(inputs, outputs, mode=Mode("cvm", "fast_run"))(*values)
as_written = pytensor.function(inputs, outputs, mode=Mode("py", None))(*values)
for result, expected in zip(got, as_written, strict=True):
    np.testing.assert_allclose(result, expected, rtol=1e-12, strict=True)
