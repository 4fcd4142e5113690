"""Exits non-zero while gammaln(-inf) is -inf in Python and +inf elsewhere."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.dvector("x")
f = pytensor.function([x], pt.gammaln(x), mode=pytensor.compile.mode.Mode("py", "fast_run"))
np.testing.assert_array_equal(f([-np.inf]), [np.inf])
