"""Exits non-zero while the numba backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.tensor as pt
import scipy.stats

rng = pytensor.shared(np.random.default_rng(0))
x = pt.tensor("x", dtype="float64", shape=(None,))
x1 = pt.tensor("x1", dtype="float64", shape=(None,))
v, v1 = pt.random.choice(x, size=(2,), replace=False, p=x1, rng=rng).owner.outputs
outputs = [v1]

values = [
    np.array([0.4815812904526071, -0.49339824914310526, -2.042114826037127, 1.9428586774192], "float64"),
    np.array([0.05, 0.15, 0.3, 0.5], "float64"),
]
draws = []
for mode in ("NUMBA", pytensor.compile.mode.Mode("py", None)):
    f = pytensor.function([x, x1], outputs, updates={rng: v}, mode=mode)
    draws.append(np.array([np.ravel(f(*values)[0]) for _ in range(2000)]))
for statistic in (np.mean, np.std, lambda rows, axis: rows[:, 0]):
    assert scipy.stats.ks_2samp(*(statistic(rows, axis=1) for rows in draws)).pvalue > 1e-9
