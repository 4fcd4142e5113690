"""Exits non-zero while the gradient of inc_subtensor counts the duplicates that it ignores."""

import numpy as np
import pytensor
import pytensor.tensor as pt

y = pt.dvector("y")
cost = pt.inc_subtensor(pt.zeros(3)[[1, 1]], y, ignore_duplicates=True).sum()
f = pytensor.function([y], [cost, pytensor.grad(cost, y)], mode=pytensor.compile.mode.Mode("py", "fast_run"))
value, gradient = f([10.0, 20.0])
assert value == 20.0
np.testing.assert_allclose(gradient, [0.0, 1.0])
