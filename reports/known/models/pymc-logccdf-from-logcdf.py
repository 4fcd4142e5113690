"""Survival times, of which one is censored late."""

import numpy as np
import pymc as pm

with pm.Model():
    times = np.append(np.random.default_rng(0).gamma(2, size=500), 45.0)
    pm.Censored("t", pm.Gamma.dist(2, pm.HalfNormal("rate", initval=0.5)), None, 45.0, observed=times)
    pm.sample(50, tune=50, chains=1, random_seed=1, progressbar=False)
