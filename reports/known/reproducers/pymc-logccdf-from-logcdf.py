"""Exits non-zero while PyMC shows this fault: a wrong value."""

import numpy as np
import pymc as pm

got = pm.compile([], pm.logp(pm.Censored.dist(pm.Gamma.dist(2.5, 1.4), upper=35.0), 35.0))()
np.testing.assert_allclose(got, -43.416499341, rtol=1e-6)
