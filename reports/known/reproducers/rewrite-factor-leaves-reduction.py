"""Exits non-zero while a common factor is taken out of a product, so that its parts overflow."""

import numpy as np
import pytensor
import pytensor.tensor as pt

MODE = pytensor.compile.mode.Mode("py", "fast_run")
x, s = pt.dvector("x"), pt.dscalar("s")
f = pytensor.function([x, s], (s * x).prod(), mode=MODE)

value = np.full(400, 10.0)
np.testing.assert_allclose(f(value, 0.1), np.array(1.0), strict=True)
