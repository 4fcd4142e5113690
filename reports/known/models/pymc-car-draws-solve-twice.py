"""The prior of spatial effects on a ring of four areas."""

import numpy as np
import pymc as pm

with pm.Model():
    ring = np.roll(np.eye(4), 1, axis=0) + np.roll(np.eye(4), -1, axis=0)
    pm.CAR("effects", np.zeros(4), ring, alpha=0.5, tau=2.0)
    pm.sample_prior_predictive(50, random_seed=1)
