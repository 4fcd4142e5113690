"""Exits non-zero while PyMC shows this fault: a wrong value."""

import numpy as np
import pymc as pm
import scipy.stats

got = pm.compile([], pm.logp(pm.ExGaussian.dist(0.0, 1.0, nu=0.049), 3.0))()
np.testing.assert_allclose(got, scipy.stats.exponnorm.logpdf(3.0, 0.049), rtol=1e-6)
