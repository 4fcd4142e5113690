"""Exits non-zero while the jax backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="float32", shape=(None, None))
outputs = [pt.sum(x, axis=(1,))]

values = [
    np.array(
        [
            [1.6777216e07, 1.0, 1.0, 1.0, 1.0, -1.6777216e07],
            [1.6777216e07, 1.0, 1.0, 1.0, 1.0, -1.6777216e07],
        ],
        "float32",
    )
]
f = pytensor.function([x], outputs, mode="JAX")
got = np.array(f(*values)[0])
expected = np.array([4.0, 4.0], "float32")
np.testing.assert_allclose(got, expected, rtol=0, atol=4e-05)
