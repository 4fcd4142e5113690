"""Exits non-zero while JAX's argsort with kind='mergesort' reorders ties."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.dvector("x")
f = pytensor.function([x], pt.argsort(x, kind="mergesort"), mode="JAX")

value = np.random.default_rng(0).integers(3, size=100).astype("float64")
np.testing.assert_array_equal(f(value), np.argsort(value, kind="mergesort"))
