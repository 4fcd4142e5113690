"""Exits non-zero while the mlx backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.tensor as pt
import pytensor.tensor.signal

a = pt.tensor("a", dtype="float64", shape=(None, None))
b = pt.tensor("b", dtype="float64", shape=(None, None))
outputs = [pt.signal.convolve1d(a, b, mode="full")]

values = [
    np.array([[1.0]], "float64"),
    np.array([[2.4]], "float64"),
]
f = pytensor.function([a, b], outputs, mode="MLX")
got = np.array(f(*values)[0])
expected = np.array([[2.4]], "float64")
np.testing.assert_allclose(got, expected, rtol=0, atol=6e-13)
