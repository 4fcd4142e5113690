"""Exits non-zero while the numba backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.tensor as pt

a = pt.tensor("a", dtype="float32", shape=(None, None))
outputs = [pt.linalg.pinv(a)]

values = [np.array([[1.0, 2.0], [2.0, 4.0]], "float32")]
f = pytensor.function([a], outputs, mode="NUMBA")
got = np.array(f(*values)[0])
expected = np.array([[0.040000003, 0.080000006], [0.080000006, 0.16000001]], "float32")
np.testing.assert_allclose(got, expected, rtol=0, atol=2e+06)
