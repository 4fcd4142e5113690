"""Exits non-zero while the py backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="float64", shape=(None,))
outputs = [x // pt.constant(np.array(1.0, "float64")).dimshuffle(['x'])]

values = [np.array([-2.7], "float64")]
f = pytensor.function([x], outputs, mode=pytensor.compile.mode.Mode("py", "fast_run"))
got = np.array(f(*values)[0])
expected = np.array([-3.0], "float64")
np.testing.assert_allclose(got, expected, rtol=0, atol=2e-14)
