"""What this release's `check` stored its results of. Its ExGaussian meets a known fault of PyMC's."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt

with pm.Model() as model:
    mu = pm.Normal("mu")
    pm.ExGaussian("y", mu, 1, nu=0.04, observed=[2.0, 3.0])
    pm.Potential("tail", pt.ndtri_exp(-800 + mu) / 40)
print(model.compile_logp(mode="CVM")({"mu": np.array(0.5)}))
