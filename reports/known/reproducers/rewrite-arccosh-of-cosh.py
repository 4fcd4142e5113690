"""Exits non-zero while arccosh(cosh(x)) is rewritten to x."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.dvector("x")
f = pytensor.function([x], pt.arccosh(pt.cosh(x)), mode=pytensor.compile.mode.Mode("py", "fast_run"))

value = np.array([-2.0, 2.0])
np.testing.assert_allclose(f(value), np.arccosh(np.cosh(value)))
