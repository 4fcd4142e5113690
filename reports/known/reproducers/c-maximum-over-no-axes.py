"""Exits non-zero while the maximum over no axes, inside log_softmax, does not compile to C."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.dvector("x")
result = pt.special.log_softmax(x, axis=())
f = pytensor.function([x], result, mode=pytensor.compile.mode.Mode("cvm", "fast_run"))
np.testing.assert_array_equal(f(np.array([1.0, 2.0])), [0.0, 0.0])
