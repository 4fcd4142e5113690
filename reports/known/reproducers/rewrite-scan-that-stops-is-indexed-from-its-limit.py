"""Exits non-zero while a loop that stops early is indexed as if it ran to n_steps."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.scan.utils import until

MODE = pytensor.compile.mode.Mode("py", "fast_run")
start = pt.dscalar("start")
states, _ = pytensor.scan(lambda s: (2 * s, until(s > 10)), outputs_info=[start], n_steps=9)
f = pytensor.function([start], states[2:], mode=MODE)

np.testing.assert_allclose(f(1.0), np.array([8.0, 16.0, 32.0]), strict=True)
