"""Exits non-zero while Numba reads past the end of an array instead of raising."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x, i, j = pt.dmatrix("x"), pt.lvector("i"), pt.lvector("j")
f = pytensor.function([x, i, j], x[i, j], mode="NUMBA")
np.testing.assert_raises(Exception, lambda: f(np.ones((2, 2)), [0], [2]))
