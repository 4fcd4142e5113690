"""Exits non-zero while two reads of one position give different values."""

import numpy as np
import pytensor
import pytensor.tensor as pt

MODE = pytensor.compile.mode.Mode("py", "fast_run")
x, y, i = pt.dvector("x"), pt.dvector("y"), pt.lvector("i")
f = pytensor.function([x, y, i], x[i].set(y)[i], mode=MODE)

values = np.zeros(2), np.array([1.0, 2.0]), np.array([0, 0])
np.testing.assert_allclose(f(*values), np.array([2.0, 2.0]), strict=True)
