"""Exits non-zero while PyMC shows this fault: draws that are not finite."""

import numpy as np
import pymc as pm

draws = pm.draw(pm.Truncated.dist(pm.Exponential.dist(1.0), lower=40.0, shape=3), random_seed=1)
assert np.isfinite(draws).all(), draws
