"""Exits non-zero while a rewrite raises on this graph."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.compile.mode import Mode

pytensor.config.on_opt_error = "raise"
x = pt.tensor("x", dtype="float64", shape=(None,))
inputs = [x]
outputs = [x**np.inf]
values = [np.array([0.5, 1.0], "float64")]

got = pytensor.function(inputs, outputs, mode=Mode("cvm", "fast_run"))(*values)
as_written = pytensor.function(inputs, outputs, mode=Mode("py", None))(*values)
for result, expected in zip(got, as_written, strict=True):
    np.testing.assert_allclose(result, expected, rtol=1e-5, strict=True)
