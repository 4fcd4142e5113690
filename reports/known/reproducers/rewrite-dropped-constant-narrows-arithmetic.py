"""Exits non-zero while this holds: 1.0 * x * y and 0.0 + x + y wrap for integer x and y."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.compile.mode import Mode

x = pt.tensor("x", dtype="uint8", shape=(None,))
y = pt.tensor("y", dtype="uint8", shape=(None,))
inputs = [x, y]
outputs = [np.float64(1) * x * y, np.float64(0) + x + y]
values = [np.array([19, 200], "uint8"), np.array([19, 100], "uint8")]

got = pytensor.function(inputs, outputs, mode=Mode("cvm", "fast_run"))(*values)
as_written = pytensor.function(inputs, outputs, mode=Mode("py", None))(*values)
for result, expected in zip(got, as_written, strict=True):
    np.testing.assert_allclose(result, expected, rtol=1e-12, strict=True)
