"""Exits non-zero while PyMC shows this fault: a wrong value."""

import numpy as np
import pymc as pm

got = pm.compile([], pm.logcdf(pm.ExGaussian.dist(0.0, 1.0, nu=2.0), -np.inf))()
np.testing.assert_allclose(got, -np.inf, rtol=1e-6)
