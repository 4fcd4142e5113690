"""Exits non-zero while stack ignores the order of its dimensions."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.xtensor import as_xtensor

x = pt.dmatrix("x")
labelled = as_xtensor(x, dims=("a", "b"))
stacked = labelled.stack({"z": ("b", "a")})
f = pytensor.function([x], stacked.values, mode=pytensor.compile.mode.Mode("py", "fast_run"))

value = np.array([[0.0, 1.0, 2.0], [3.0, 4.0, 5.0]])
np.testing.assert_array_equal(f(value), value.T.ravel())  # as xarray: the last dimension runs fastest
