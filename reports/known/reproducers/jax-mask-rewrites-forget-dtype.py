"""Exits non-zero while this holds: JAX's rewrite of x[mask].set(s) raises if s is wider than x."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.compile.mode import Mode

pytensor.config.on_opt_error = "raise"

x = pt.tensor("x", dtype="int64", shape=(None,))
mask = pt.tensor("mask", dtype="bool", shape=(None,))
inputs = [x, mask]
outputs = [x[mask].set(0.5)]
values = [np.array([1, 2, 3], "int64"), np.array([True, False, True])]

got = pytensor.function(inputs, outputs, mode="JAX")(*values)
as_written = pytensor.function(inputs, outputs, mode=Mode("py", None))(*values)
for result, expected in zip(got, as_written, strict=True):
    np.testing.assert_allclose(result, expected, rtol=1e-12, strict=True)
