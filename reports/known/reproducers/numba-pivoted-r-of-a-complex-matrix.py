"""Exits non-zero while `qr(mode="r", pivoting=True)` of a complex matrix does not compile on Numba."""

import numpy as np
import pytensor
import pytensor.tensor as pt

a = pt.zmatrix("a")
pytensor.function([a], pt.linalg.qr(a, mode="r", pivoting=True), mode="NUMBA")(np.eye(2, dtype="complex128"))
