"""Exits non-zero while the jax backend shows this fault: wrong dtype."""

import numpy as np
import pytensor
import pytensor.tensor as pt

v = pt.tensor("v", dtype="float64", shape=(None,))
table = pt.tensor("table", dtype="float64", shape=(None,))
outputs = [pt.searchsorted(table, v)]

values = [
    np.array([1.0], "float64"),
    np.array([1.0], "float64"),
]
f = pytensor.function([v, table], outputs, mode="JAX")
got = np.array(f(*values)[0])
assert got.dtype == "int64", got.dtype
