"""Exits non-zero while this holds: x[i].set(x[i] + y + z) loses z."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.compile.mode import Mode

x = pt.tensor("x", dtype="float64", shape=(None,))
y = pt.tensor("y", dtype="float64", shape=(None,))
z = pt.tensor("z", dtype="float64", shape=(None,))
inputs = [x, y, z]
i = pt.constant([2, 0])
outputs = [x[i].set(pt.add(x[i], y, z))]
values = [
    np.array([1.0, 2.0, 3.0], "float64"),
    np.array([10.0, 20.0], "float64"),
    np.array([100.0, 200.0], "float64"),
]

got = pytensor.function(inputs, outputs, mode=Mode("cvm", "fast_run"))(*values)
as_written = pytensor.function(inputs, outputs, mode=Mode("py", None))(*values)
for result, expected in zip(got, as_written, strict=True):
    np.testing.assert_allclose(result, expected, rtol=1e-12, strict=True)
