"""Counts near 900, and some zeros."""

import numpy as np
import pymc as pm

with pm.Model():
    pm.HurdlePoisson("y", 0.8, pm.math.exp(pm.Normal("log_mean", 6.8)), observed=np.array([0, 880, 925]))
    pm.find_MAP(progressbar=False)
