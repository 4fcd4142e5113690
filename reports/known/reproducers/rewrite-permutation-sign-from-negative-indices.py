"""Exits non-zero while the rewritten graph differs from the graph as written."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.assumptions.specify import assume
from pytensor.compile.mode import Mode

i = pt.tensor("i", dtype="int64", shape=(None,))
inputs = [i]
outputs = [pt.linalg.det(assume(pt.eye(3)[:, i], permutation=True))]
values = [np.array([-3, 1, -1], "int64")]

got = pytensor.function(inputs, outputs, mode=Mode("cvm", "fast_run"))(*values)
as_written = pytensor.function(inputs, outputs, mode=Mode("py", None))(*values)
for result, expected in zip(got, as_written, strict=True):
    np.testing.assert_allclose(result, expected, rtol=1e-12, strict=True)
