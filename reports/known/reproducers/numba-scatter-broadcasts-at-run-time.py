"""Exits non-zero while Numba broadcasts an increment whose axis has length 1 only at run time."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x, y, i = pt.dmatrix("x"), pt.dmatrix("y"), pt.lvector("i")
f = pytensor.function([x, y, i], x[i].inc(y), mode="NUMBA")
np.testing.assert_raises(ValueError, f, np.zeros((3, 2)), np.ones((1, 2)), [0, 2])
