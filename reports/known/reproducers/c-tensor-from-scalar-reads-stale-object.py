"""Exits non-zero while the c backend makes a tensor of None from a computed scalar."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.dscalar("x")
negated = pt.tensor_from_scalar(-pt.scalar_from_tensor(x))
f = pytensor.function([x], negated, mode=pytensor.compile.mode.Mode("c", "fast_run"))
np.testing.assert_equal(f(2.0).item(), -2.0)
