"""Exits non-zero while a rewrite raises on this graph."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.assumptions.specify import assume
from pytensor.compile.mode import Mode

pytensor.config.on_opt_error = "raise"
n = pt.tensor("n", dtype="int64", shape=(None,))
p = pt.tensor("p", dtype="int64", shape=(None, None))
inputs = [n, p]
outputs = [pt.linalg.eigvalsh(pt.diag(n)), pt.linalg.inv(assume(p, orthogonal=True))]
values = [np.array([3, 1], "int64"), np.array([[0, 1], [1, 0]], "int64")]

got = pytensor.function(inputs, outputs, mode=Mode("cvm", "fast_run"))(*values)
as_written = pytensor.function(inputs, outputs, mode=Mode("py", None))(*values)
for result, expected in zip(got, as_written, strict=True):
    np.testing.assert_allclose(result, expected, rtol=1e-5, strict=True)
