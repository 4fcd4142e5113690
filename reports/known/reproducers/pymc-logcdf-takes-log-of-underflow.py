"""Exits non-zero while PyMC shows this fault: a wrong value."""

import numpy as np
import pymc as pm

got = pm.compile([], pm.logcdf(pm.Poisson.dist(900.0), 0))()
np.testing.assert_allclose(got, -900.0, rtol=1e-6)
