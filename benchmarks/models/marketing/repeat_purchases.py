"""The beta-geometric model of pymc-marketing, for customers' repeat purchases."""

import numpy as np
import pandas as pd
from pymc_marketing.clv import BetaGeoModel

rng = np.random.default_rng(0)
age, frequency = rng.uniform(20, 40, 60), rng.poisson(2, 60)
recency = np.where(frequency > 0, age * rng.beta(3, 2, 60), 0)
table = pd.DataFrame({"customer_id": range(60), "frequency": frequency, "recency": recency, "T": age})
BetaGeoModel().fit(data=table, draws=100, tune=100, chains=1, random_seed=1, progressbar=False)
