"""A likelihood that is truncated far from its data, under numpyro."""

import numpy as np
import pymc as pm

with pm.Model():
    pm.TruncatedNormal("y", pm.Normal("mu"), 0.2, lower=-12, upper=12, observed=np.array([0.1, -0.2, 0.3]))
    pm.sample(50, tune=50, chains=1, random_seed=1, progressbar=False, nuts_sampler="numpyro")
