"""Exits non-zero while PyMC shows this fault: a wrong value."""

import numpy as np
import pymc as pm

got = pm.compile([], pm.logp(pm.Rice.dist(nu=1.6, sigma=0.9), 40.0))()
np.testing.assert_allclose(got, -909.4247701501324, rtol=1e-6)
