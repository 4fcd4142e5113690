"""Exits non-zero while the last steps of a loop that stops at once include its initial state."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.scan.utils import until

start = pt.dscalar("start")
states, _ = pytensor.scan(lambda s: (2 * s, until(s > 10)), outputs_info=[start], n_steps=9)
f = pytensor.function([start], states[-3:], mode="NUMBA")

np.testing.assert_allclose(f(20.0), np.array([40.0]), strict=True)
