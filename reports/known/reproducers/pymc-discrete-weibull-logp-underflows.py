"""Exits non-zero while PyMC shows this fault: a wrong value."""

import numpy as np
import pymc as pm

got = pm.compile([], pm.logp(pm.DiscreteWeibull.dist(0.8, 1.3), 600))()
np.testing.assert_allclose(got, -912.539951035, rtol=1e-6)
