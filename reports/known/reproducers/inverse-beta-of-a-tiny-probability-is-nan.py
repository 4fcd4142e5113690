"""Exits non-zero while the beta quantile of a tiny probability is NaN."""

import numpy as np
import pytensor
import pytensor.tensor as pt

p = pt.dscalar("p")
f = pytensor.function([p], pt.betaincinv(2.5, 3.4, p), mode=pytensor.compile.mode.Mode("py", "fast_run"))
np.testing.assert_allclose(f(1e-300), 3.946341375554551e-121, rtol=1e-6)
