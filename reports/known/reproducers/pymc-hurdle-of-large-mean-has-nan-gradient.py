"""Exits non-zero while PyMC shows this fault: a wrong gradient."""

import numpy as np
import pymc as pm

with pm.Model() as model:
    pm.HurdlePoisson("y", 0.7, pm.math.exp(pm.Flat("log_mu")), observed=[0, 870])

got = model.compile_dlogp()({"log_mu": np.log(900.0)})
np.testing.assert_allclose(got, [-30.0], rtol=1e-6)
