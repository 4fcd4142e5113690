"""Exits non-zero while the jax backend pads integers to another dtype than the graph declares."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.ivector("x")
padded = pt.pad(x, 1, "edge")
got = np.array(pytensor.function([x], padded, mode="JAX")(np.array([1, 2], "int32")))
assert got.dtype == padded.dtype, (got.dtype, padded.dtype)
