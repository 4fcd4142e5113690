"""Exits non-zero while this holds: (a @ b)[:, i[:, None], j] mixes up the batch with the rows."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.compile.mode import Mode

a = pt.tensor("a", dtype="float64", shape=(None, None, None))
b = pt.tensor("b", dtype="float64", shape=(None, None, None))
inputs = [a, b]
a, b = (pt.specify_shape(v, (2, 2, 2)) for v in (a, b))
outputs = [(a @ b)[:, np.array([[1], [0]]), np.array([0, 1])]]
values = [
    np.array(np.arange(8.0).reshape(2, 2, 2), "float64"),
    np.array(np.arange(8.0).reshape(2, 2, 2) + 1, "float64"),
]

got = pytensor.function(inputs, outputs, mode=Mode("cvm", "fast_run"))(*values)
as_written = pytensor.function(inputs, outputs, mode=Mode("py", None))(*values)
for result, expected in zip(got, as_written, strict=True):
    np.testing.assert_allclose(result, expected, rtol=1e-12, strict=True)
