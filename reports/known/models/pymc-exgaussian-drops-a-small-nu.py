"""Reaction times with little skew."""

import numpy as np
import pymc as pm

with pm.Model():
    times = np.random.default_rng(0).normal(5, 1, 100)
    pm.ExGaussian("y", pm.Normal("mu", 5), 1, nu=pm.HalfNormal("nu", 0.05), observed=times)
    pm.sample(50, tune=50, chains=1, random_seed=1, progressbar=False)
