"""Spatial effects on a ring of four areas, with a scale to be learnt."""

import numpy as np
import pymc as pm

with pm.Model():
    ring = np.roll(np.eye(4, dtype=int), 1, axis=0) + np.roll(np.eye(4, dtype=int), -1, axis=0)
    effects = pm.ICAR("effects", ring, sigma=pm.HalfNormal("sigma"))
    pm.Normal("y", effects, observed=[0.5, -1.0, 0.2, 0.4])
    pm.sample(50, tune=50, chains=1, random_seed=1, progressbar=False)
