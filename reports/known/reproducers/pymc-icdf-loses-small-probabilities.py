"""Exits non-zero while a small probability is lost on the way to its quantile."""

import numpy as np
import pymc as pm

quantile = pm.icdf(pm.Cauchy.dist(0.0, 1.0), 1e-20).eval()
np.testing.assert_allclose(quantile, -1e20 / np.pi, rtol=1e-6)
