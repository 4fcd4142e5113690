"""Exits non-zero while the mlx backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="float32", shape=(None,))
outputs = [pt.erf(x)]

values = [np.array([1e-12, 1.0], "float32")]
f = pytensor.function([x], outputs, mode="MLX")
got = np.array(f(*values)[0])
expected = np.array([1.1283792e-12, 0.8427008], "float32")
np.testing.assert_allclose(got[0], expected[0], rtol=0, atol=2e-16)
