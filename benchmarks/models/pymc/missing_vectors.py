"""Correlated measurements of which some are missing, with an LKJ prior."""

import numpy as np
import pymc as pm

values = np.random.default_rng(0).multivariate_normal([0, 1], [[1, 0.5], [0.5, 2]], 12)
values[[1, 4], [0, 1]] = np.nan
with pm.Model():
    factor, _, _ = pm.LKJCholeskyCov("factor", n=2, eta=2.0, sd_dist=pm.Exponential.dist(1.0))
    pm.MvNormal("values", pm.Normal("mean", shape=2), chol=factor, observed=values)
    trace = pm.sample(100, tune=100, chains=1, random_seed=1, progressbar=False)
    pm.sample_posterior_predictive(trace, random_seed=1, progressbar=False)
