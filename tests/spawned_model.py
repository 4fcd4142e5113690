"""A sound model with a compound step. `-- forkserver` starts its chains as Python 3.14 does."""

import sys

import pymc as pm

if __name__ == "__main__":
    with pm.Model():
        pm.Normal("y", pm.Normal("mu") + pm.Poisson("k", 3), 1, observed=[3.0, 4.0])
        start = (sys.argv[1:] or ["spawn"])[0]
        pm.sample(20, tune=20, chains=2, cores=2, mp_ctx=start, progressbar=False, random_seed=1)
