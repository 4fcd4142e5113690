"""Exits non-zero while the numba backend shows this fault: missing error."""

import numpy as np
import pytensor
import pytensor.tensor as pt

i = pt.tensor("i", dtype="int64", shape=(None,))
v, v1 = pt.unravel_index(i, np.array([3, 4], "int64"))
outputs = [v]

values = [np.array([1, 12], "int64")]
f = pytensor.function([i], outputs, mode="NUMBA")
np.testing.assert_raises(Exception, lambda: np.array(f(*values)[0]))
