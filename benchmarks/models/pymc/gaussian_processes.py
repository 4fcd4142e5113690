"""A trend by a Hilbert-space basis and a latent process, each with its conditional."""

import numpy as np
import pymc as pm

X, new = np.linspace(0, 10, 15)[:, None], np.linspace(0, 11, 5)[:, None]
with pm.Model():
    length, height = pm.Gamma("length", 8, 4), pm.HalfNormal("height")
    trend = pm.gp.HSGP(m=[20], c=2.0, cov_func=height**2 * pm.gp.cov.Matern52(1, length))
    rest = pm.gp.Latent(cov_func=pm.gp.cov.ExpQuad(1, length))
    pm.Normal("y", trend.prior("trend", X=X) + rest.prior("rest", X=X), 0.5, observed=np.sin(X[:, 0]))
    trace = pm.sample(60, tune=80, chains=1, random_seed=1, progressbar=False)
    trend.conditional("new_trend", new), rest.conditional("new_rest", new)
    pm.sample_posterior_predictive(trace, var_names=["new_trend", "new_rest"], random_seed=1)
