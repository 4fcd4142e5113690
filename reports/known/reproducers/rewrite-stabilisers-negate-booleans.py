"""Exits non-zero while a rewrite raises on this graph."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.compile.mode import Mode

pytensor.config.on_opt_error = "raise"
x = pt.tensor("x", dtype="bool", shape=(None,))
inputs = [x]
outputs = [1 - pt.sigmoid(x), 1 + pt.erf(x)]
values = [np.array([True, False], "bool")]

got = pytensor.function(inputs, outputs, mode=Mode("cvm", "fast_run"))(*values)
as_written = pytensor.function(inputs, outputs, mode=Mode("py", None))(*values)
for result, expected in zip(got, as_written, strict=True):
    np.testing.assert_allclose(result, expected, rtol=1e-5, strict=True)
