"""Exits non-zero while the mlx backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="float64", shape=(None,))
outputs = [pt.erfinv(x)]

values = [np.array([0.2], "float64")]
f = pytensor.function([x], outputs, mode="MLX")
got = np.array(f(*values)[0])
expected = np.array([0.1791434546212917], "float64")
np.testing.assert_allclose(got, expected, rtol=0, atol=9e-11)
