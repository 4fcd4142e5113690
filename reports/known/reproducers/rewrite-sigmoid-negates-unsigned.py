"""Exits non-zero while the py backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="uint8", shape=(None,))
outputs = [pt.constant(np.array(1.0, "float32")).dimshuffle(['x']) - pt.sigmoid(x)]

values = [np.array([6], "uint8")]
f = pytensor.function([x], outputs, mode=pytensor.compile.mode.Mode("py", "fast_run"))
got = np.array(f(*values)[0])
expected = np.array([0.0024725795], "float32")
np.testing.assert_allclose(got, expected, rtol=0, atol=2e-05)
