"""Exits non-zero while PyTorch neither computes gamma nor declines it."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.dvector("x")
try:
    f = pytensor.function([x], pt.gamma(x), mode="PYTORCH")
except NotImplementedError:
    pass
else:
    np.testing.assert_allclose(f(np.array([4.0])), [6.0])
