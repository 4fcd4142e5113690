"""Exits non-zero while this holds: log(exp(x).sum()) is infinite for unsigned x."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.compile.mode import Mode

x = pt.tensor("x", dtype="uint8", shape=(None,))
inputs = [x]
outputs = [pt.log(pt.exp(x).sum())]
values = [np.array([1, 2], "uint8")]

got = pytensor.function(inputs, outputs, mode=Mode("cvm", "fast_run"))(*values)
as_written = pytensor.function(inputs, outputs, mode=Mode("py", None))(*values)
for result, expected in zip(got, as_written, strict=True):
    np.testing.assert_allclose(result, expected, rtol=1e-5, strict=True)
