"""Exits non-zero while the gradient of square_diagonal makes a rewrite raise, after which compiling never ends."""

import numpy as np
import pytensor
import pytensor.sparse as ps
import pytensor.tensor as pt

pytensor.config.on_opt_error = "raise"
x = pt.dvector("x")
cost = pt.sqr(ps.square_diagonal(x).toarray()).sum()
f = pytensor.function([x], pytensor.grad(cost, x), mode=pytensor.compile.mode.Mode("py", "fast_run"))
np.testing.assert_allclose(f([1.0, 2.0]), [2.0, 4.0])
