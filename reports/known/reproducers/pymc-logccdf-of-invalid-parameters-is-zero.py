"""Exits non-zero while a negative rate gives a survival probability of 1."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt

rate = pt.dscalar("rate")
f = pm.compile([rate], pm.logccdf(pm.Exponential.dist(rate), 1.0))
np.testing.assert_equal(f(-1.0), -np.inf)
