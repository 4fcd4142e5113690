"""Exits non-zero while PyMC shows this fault: a wrong value."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt

value = pt.dvector("value")
got = pm.compile([value], pm.logcdf(pm.Cauchy.dist(0.0, 1.0), value))([-np.inf])
np.testing.assert_allclose(got, [-np.inf])
