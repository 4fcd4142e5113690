"""Exits non-zero while sum ignores its dtype on PyTorch."""

import numpy as np
import pytensor
import pytensor.tensor as pt

n = pt.lvector("n")
f = pytensor.function([n], n.sum(dtype="float32"), mode="PYTORCH")

got = f(np.array([1, 2]))
assert got.dtype == "float32", got.dtype
