"""Exits non-zero while the numba backend shows this fault: missing error."""

import numpy as np
import pytensor
import pytensor.tensor as pt
import pytensor.tensor.math

x = pt.tensor("x", dtype="float64", shape=(None, None))
outputs = [pytensor.tensor.math.Max(axis=(0,), initial=False)(x)]

values = [np.zeros((0, 3), "float64")]
f = pytensor.function([x], outputs, mode="NUMBA")
np.testing.assert_raises(Exception, lambda: np.array(f(*values)[0]))
