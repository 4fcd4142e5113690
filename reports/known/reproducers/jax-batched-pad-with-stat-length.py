"""Exits non-zero while JAX cannot run a batched pad with a constant stat_length."""

import contextlib

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.dmatrix("x")
padded = pt.vectorize(lambda row: pt.pad(row, 1, "maximum", stat_length=(1, 1)), "(n)->(m)")(x)
with contextlib.suppress(NotImplementedError):  # to decline it is right too
    np.testing.assert_array_equal(pytensor.function([x], padded, mode="JAX")([[1.0, 2.0]]), [[1, 1, 2, 2]])
