"""Exits non-zero while merged increments lose ignore_duplicates."""

import numpy as np
import pytensor
import pytensor.tensor as pt

MODE = pytensor.compile.mode.Mode("py", "fast_run")
x, i = pt.dvector("x"), pt.lvector("i")
f = pytensor.function(
    [x, i], x[i].inc(1.0, ignore_duplicates=True)[i].inc(2.0, ignore_duplicates=True), mode=MODE
)

values = np.zeros(1), np.array([0, 0])
np.testing.assert_allclose(f(*values), np.array([3.0]), strict=True)
