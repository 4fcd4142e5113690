"""Exits non-zero while PyTorch refuses an input with a negative stride."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.dvector("x")
f = pytensor.function([x], x + 1, mode="PYTORCH")

np.testing.assert_array_equal(f(np.array([1.0, 2.0])[::-1]), [3.0, 2.0])
