"""Exits non-zero while the rewritten graph differs from the graph as written."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.assumptions.specify import assume
from pytensor.compile.mode import Mode

a = pt.tensor("a", dtype="float64", shape=(None, None))
inputs = [a]
lower = assume(a, lower_triangular=True)
outputs = [pt.linalg.cholesky(lower @ lower.T)]
values = [np.array([[1.0, 0.0, 0.0], [0.5, 2.0, 0.0]], "float64")]

got = pytensor.function(inputs, outputs, mode=Mode("cvm", "fast_run"))(*values)
as_written = pytensor.function(inputs, outputs, mode=Mode("py", None))(*values)
for result, expected in zip(got, as_written, strict=True):
    np.testing.assert_allclose(result, expected, rtol=1e-12, strict=True)
