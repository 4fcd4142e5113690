"""Exits non-zero while PyMC shows this fault: a wrong gradient."""

import numpy as np
import pymc as pm

with pm.Model() as model:
    counts = pm.Poisson.dist(pm.math.exp(pm.Flat("log_mu")))
    pm.Censored("y", counts, upper=[1000, 5], observed=[30, 5])

got = model.compile_dlogp()({"log_mu": np.log(3.2)})
np.testing.assert_allclose(got, [29.397672821], rtol=1e-6)
