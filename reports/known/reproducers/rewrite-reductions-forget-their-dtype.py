"""Exits non-zero while a rewrite raises on this graph."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.compile.mode import Mode

pytensor.config.on_opt_error = "raise"
x = pt.tensor("x", dtype="float32", shape=(None,))
n = pt.tensor("n", dtype="uint8", shape=(None,))
inputs = [x, n]
outputs = [pt.log(pt.exp(x).sum(dtype="float64")), pt.log(pt.prod(n))]
values = [np.array([1.0, 2.0], "float32"), np.array([2, 3], "uint8")]

got = pytensor.function(inputs, outputs, mode=Mode("cvm", "fast_run"))(*values)
as_written = pytensor.function(inputs, outputs, mode=Mode("py", None))(*values)
for result, expected in zip(got, as_written, strict=True):
    np.testing.assert_allclose(result, expected, rtol=1e-5, strict=True)
