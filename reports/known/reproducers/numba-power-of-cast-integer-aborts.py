"""Exits non-zero while the numba backend shows this fault: crash."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x, n = pt.dvector("x"), pt.bvector("n")
f = pytensor.function([x, n], x ** n.astype("float64"), mode="NUMBA")
f([2.0], np.array([3], "int8"))  # fails here
