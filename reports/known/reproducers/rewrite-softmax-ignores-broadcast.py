"""Exits non-zero while any quotient of exp and its sum is taken for a softmax."""

import numpy as np
import pytensor
import pytensor.tensor as pt

MODE = pytensor.compile.mode.Mode("py", "fast_run")
a = pt.dmatrix("a")
f = pytensor.function([a], pt.exp(a) / pt.exp(a).sum(1), mode=MODE)

value = np.array([[0.0, 1.0], [2.0, 3.0]])
np.testing.assert_allclose(f(value), np.exp(value) / np.exp(value).sum(1), strict=True)
