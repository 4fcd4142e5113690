"""A regression that stores its log-likelihood, and then predicts for other data."""

import numpy as np
import pymc as pm

rng = np.random.default_rng(0)
x = rng.normal(size=40)
with pm.Model(coords={"row": range(40)}):
    given = pm.Data("x", x, dims="row")
    mean = pm.Deterministic("mean", pm.Normal("level") + pm.Normal("slope") * given, dims="row")
    pm.Normal("y", mean, pm.HalfNormal("noise"), observed=1 + x + rng.normal(size=40), dims="row")
    pm.sample_prior_predictive(200, random_seed=1)
    trace = pm.sample(500, tune=300, chains=2, cores=1, random_seed=1, progressbar=False)
    pm.compute_log_likelihood(trace, progressbar=False)
    pm.set_data({"x": x[:7] + 1}, coords={"row": range(7)})
    pm.sample_posterior_predictive(trace, var_names=["mean", "y"], predictions=True, random_seed=1)
