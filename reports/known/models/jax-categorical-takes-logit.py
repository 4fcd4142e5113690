"""Predictions of a categorical answer, on JAX."""

import numpy as np
import pymc as pm

with pm.Model():
    pm.Categorical("answer", np.array([0.1, 0.2, 0.7]), observed=[2, 1, 2])
    pm.sample_prior_predictive(50, random_seed=1, backend="jax")
