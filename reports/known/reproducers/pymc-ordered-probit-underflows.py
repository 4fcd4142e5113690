"""Exits non-zero while a class that is far from eta has no probability."""

import numpy as np
import pymc as pm
from scipy import stats

variable = pm.OrderedProbit.dist(eta=45.0, cutpoints=np.array([-1.0, 1.0]))
np.testing.assert_allclose(pm.logp(variable, 1).eval(), stats.norm.logcdf(-44), rtol=1e-6)
