"""Exits non-zero while PyTorch computes the tangent of int64 in float32."""

import numpy as np
import pytensor
import pytensor.tensor as pt

n = pt.lvector("n")
f = pytensor.function([n], pt.tan(n), mode="PYTORCH")

got = f(np.array([1]))
assert got.dtype == pt.tan(n).dtype, got.dtype
