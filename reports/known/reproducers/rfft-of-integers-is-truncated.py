"""Exits non-zero while rfft of integers is truncated to integers."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.tensor import fft

x = pt.lmatrix("x")
f = pytensor.function([x], fft.rfft(x), mode=pytensor.compile.mode.Mode("py", "fast_run"))
np.testing.assert_allclose(f([[1, 2, 4]])[..., 1], np.fft.rfft([[1, 2, 4]]).imag)
