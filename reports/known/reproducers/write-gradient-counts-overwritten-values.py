"""Exits non-zero while the gradient of set_subtensor counts a repeated index twice."""

import numpy as np
import pytensor
import pytensor.tensor as pt

y, i = pt.dscalar("y"), pt.lvector("i")
cost = pt.zeros(3)[i].set(y).sum()
f = pytensor.function(
    [y, i], [cost, pytensor.grad(cost, y)], mode=pytensor.compile.mode.Mode("py", "fast_run")
)
np.testing.assert_allclose(f(10.0, [1, 1]), [10.0, 1.0])
