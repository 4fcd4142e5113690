"""Exits non-zero while a rewrite raises on this graph."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.compile.mode import Mode

pytensor.config.on_opt_error = "raise"
x = pt.tensor("x", dtype="float64", shape=(None, None))
n = pt.tensor("n", dtype="int64", shape=())
inputs = [x, n]
outputs = [pt.specify_shape(x, (n, None))[1]]
values = [np.array(np.ones((2, 3)), "float64"), np.array(2, "int64")]

got = pytensor.function(inputs, outputs, mode=Mode("cvm", "fast_run"))(*values)
as_written = pytensor.function(inputs, outputs, mode=Mode("py", None))(*values)
for result, expected in zip(got, as_written, strict=True):
    np.testing.assert_allclose(result, expected, rtol=1e-5, strict=True)
