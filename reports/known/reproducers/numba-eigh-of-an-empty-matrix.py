"""Exits non-zero while `eigh` of a 0 by 0 matrix takes its workspace's size from unwritten memory on Numba."""

import numpy as np
import pytensor
import pytensor.tensor as pt

a = pt.dmatrix("a")
f = pytensor.function([a], pt.linalg.eigh(a), mode="NUMBA")

# What the memory holds differs from call to call.
for _ in range(200):
    assert f(np.zeros((0, 0)))[0].shape == (0,)
