"""Exits non-zero while the ordered QZ of two diagonal matrices takes a unit root for a stable one."""

import numpy as np
import pytensor
import pytensor.tensor as pt

MODE = pytensor.compile.mode.Mode("py", "fast_run")
x = pt.dvector("x")
first = abs(pt.linalg.qz(pt.diag(x), pt.eye(2), sort="iuc")[0][0, 0])
f = pytensor.function([x], first, mode=MODE)

np.testing.assert_allclose(f(np.array([1.0, 0.5])), 0.5)
