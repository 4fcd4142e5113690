"""Exits non-zero while the jax backend shows this fault: side effect."""

import numpy as np
import pytensor
import pytensor.tensor as pt

a = pytensor.shared(np.array([1.0], "float64"))
b = pt.tensor("b", dtype="float64", shape=(None,))
outputs = []

values = [np.array([1.0], "float64")]
f = pytensor.function([b], outputs, updates={a: b}, mode="JAX")
got = (f(*values), a.get_value())[1]
assert isinstance(got, np.ndarray), type(got)
