"""Exits non-zero while PyMC shows this fault: a wrong gradient."""

import numpy as np
import pymc as pm

with pm.Model() as model:
    whole = pm.LogNormal.dist(pm.Flat("mu"), 1.0)
    pm.Truncated("y", whole, lower=pm.Data("lower", 0.0), upper=1.0, observed=1.0)

got = model.compile_dlogp()({"mu": 0.0})
np.testing.assert_allclose(got, [np.sqrt(2 / np.pi)], rtol=1e-6)
