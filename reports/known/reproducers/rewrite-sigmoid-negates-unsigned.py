"""Exits non-zero while 1 - sigmoid(x) is rewritten to sigmoid(-x) for an unsigned x."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.vector("x", dtype="uint8")
f = pytensor.function([x], 1 - pt.sigmoid(x), mode=pytensor.compile.mode.Mode("py", "fast_run"))
np.testing.assert_allclose(f(np.array([6], "uint8")), [1 / (1 + np.exp(6))], atol=2e-05)
