"""Exits non-zero while this holds: sqr(W[None] * G[:, None]).sum((1, 2)) wraps for an int8 factor."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.compile.mode import Mode

w = pt.tensor("w", dtype="float64", shape=(None, None))
g = pt.tensor("g", dtype="int8", shape=(None, None))
inputs = [w, g]
outputs = [pt.sqr(w[None] * g[:, None]).sum(axis=(1, 2))]
values = [np.array(np.ones((2, 3)), "float64"), np.array(np.full((2, 3), 12), "int8")]

got = pytensor.function(inputs, outputs, mode=Mode("cvm", "fast_run"))(*values)
as_written = pytensor.function(inputs, outputs, mode=Mode("py", None))(*values)
for result, expected in zip(got, as_written, strict=True):
    np.testing.assert_allclose(result, expected, rtol=1e-12, strict=True)
