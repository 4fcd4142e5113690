"""Exits non-zero while PyMC shows this fault: a wrong value."""

import numpy as np
import pymc as pm

got = pm.compile([], pm.logp(pm.LogitNormal.dist(0.0, 1.0), [0.0, 1.0]))()
np.testing.assert_allclose(got, [-np.inf, -np.inf], rtol=1e-6)
