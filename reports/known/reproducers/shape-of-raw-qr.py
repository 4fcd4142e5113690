"""Exits non-zero while the inferred shape of the raw QR factor is not its shape."""

import numpy as np
import pytensor
import pytensor.tensor as pt

a = pt.dmatrix("a")
reflectors = pt.linalg.qr(a, mode="raw")[0]
inferred = pytensor.function([a], reflectors.shape)(np.eye(5, 3))
np.testing.assert_array_equal(inferred, [5, 3])
