"""Counts with an intercept for each group, by Bambi."""

import bambi
import numpy as np
import pandas as pd

rng = np.random.default_rng(0)
table = pd.DataFrame({"x": rng.normal(size=60), "group": np.repeat(list("abcdef"), 10)})
table["count"] = rng.poisson(np.exp(1 + 0.4 * table["x"]))
model = bambi.Model("count ~ x + (1 | group)", table, family="poisson")
model.predict(model.fit(100, 100, chains=1, random_seed=1, progressbar=False), kind="response")
