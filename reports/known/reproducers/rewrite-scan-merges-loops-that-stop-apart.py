"""Exits non-zero while two loops with their own stopping times are merged."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.scan.utils import until

MODE = pytensor.compile.mode.Mode("py", "fast_run")
start = pt.dscalar("start")
slow, fast = (
    pytensor.scan(lambda s, k=k: (k * s, until(s > 10)), outputs_info=[start], n_steps=9)[0] for k in (2, 3)
)
f = pytensor.function([start], [slow, fast], mode=MODE)

np.testing.assert_equal([len(states) for states in f(1.0)], [5, 4])
