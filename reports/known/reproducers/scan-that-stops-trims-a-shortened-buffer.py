"""Exits non-zero while the last steps of a loop that stops at once are lost."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.scan.utils import until

MODE = pytensor.compile.mode.Mode("py", "fast_run")
start = pt.dscalar("start")
states, _ = pytensor.scan(lambda s: (2 * s, until(s > 10)), outputs_info=[start], n_steps=9)
f = pytensor.function([start], states[-3:], mode=MODE)

np.testing.assert_allclose(f(20.0), np.array([40.0]), strict=True)
