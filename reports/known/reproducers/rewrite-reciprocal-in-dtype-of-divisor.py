"""Exits non-zero while this holds: A float64 one over a narrow x has only the digits of a float32."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.compile.mode import Mode

x = pt.tensor("x", dtype="uint8", shape=(None,))
inputs = [x]
outputs = [np.float64(1) / x]
values = [np.array([3, 7], "uint8")]

got = pytensor.function(inputs, outputs, mode=Mode("cvm", "fast_run"))(*values)
as_written = pytensor.function(inputs, outputs, mode=Mode("py", None))(*values)
for result, expected in zip(got, as_written, strict=True):
    np.testing.assert_allclose(result, expected, rtol=1e-12, strict=True)
