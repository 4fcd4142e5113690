"""Exits non-zero while this holds: exp(log1mexp(x)) is 0 for a tiny x."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.compile.mode import Mode

x = pt.tensor("x", dtype="float64", shape=(None,))
inputs = [x]
outputs = [pt.exp(pt.log1mexp(x))]
values = [np.array([-1e-18, -1.0], "float64")]

got = pytensor.function(inputs, outputs, mode=Mode("cvm", "fast_run"))(*values)
as_written = pytensor.function(inputs, outputs, mode=Mode("py", None))(*values)
for result, expected in zip(got, as_written, strict=True):
    np.testing.assert_allclose(result, expected, rtol=1e-12, strict=True)
