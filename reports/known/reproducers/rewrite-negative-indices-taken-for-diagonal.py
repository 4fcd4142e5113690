"""Exits non-zero while indices that wrap around are taken for a diagonal."""

import numpy as np
import pytensor
import pytensor.tensor as pt

MODE = pytensor.compile.mode.Mode("py", "fast_run")
pytensor.config.on_opt_error = "raise"
a = pt.tensor("a", dtype="float64", shape=(3, 3))
pytensor.function([a], a[np.arange(3) - 1, np.arange(3)], mode=MODE)
