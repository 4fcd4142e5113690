"""Exits non-zero while PyMC shows this fault: a wrong value."""

import numpy as np
import pymc as pm

got = pm.compile([], pm.logp(pm.OrderedLogistic.dist(eta=-45.0, cutpoints=np.array([-1.0, 1.7])), 2))()
np.testing.assert_allclose(got, -46.7, rtol=1e-6)
