"""Exits non-zero while the jax backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.tensor as pt
import scipy.stats

rng = pytensor.shared(np.random.default_rng(0))
p = pt.tensor("p", dtype="float64", shape=(None, None))
v, v1 = pt.random.categorical(p, size=None, rng=rng).owner.outputs
outputs = [v1]

values = [np.array([[0.1, 0.2, 0.7], [0.6, 0.4, 0.0]], "float64")]
draws = []
for mode in ("JAX", pytensor.compile.mode.Mode("py", None)):
    f = pytensor.function([p], outputs, updates={rng: v}, mode=mode)
    draws.append(np.array([np.ravel(f(*values)[0]) for _ in range(2000)]))
for statistic in (np.mean, np.std, lambda rows, axis: rows[:, 0]):
    assert scipy.stats.ks_2samp(*(statistic(rows, axis=1) for rows in draws)).pvalue > 1e-9
