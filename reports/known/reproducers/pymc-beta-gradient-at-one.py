"""Exits non-zero while PyMC shows this fault: a wrong gradient."""

import numpy as np
import pymc as pm

with pm.Model() as model:
    pm.Beta("y", pm.math.exp(pm.Flat("log_alpha")), 1.0, observed=0.1)

got = model.compile_dlogp()({"log_alpha": 0.0})
np.testing.assert_allclose(got, [1 + np.log(0.1)], rtol=1e-6)
