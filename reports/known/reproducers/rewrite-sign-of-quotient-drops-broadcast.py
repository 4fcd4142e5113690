"""Exits non-zero while the rewrite of the sign of a quotient loses the shape of its constant."""

import numpy as np
import pytensor
import pytensor.tensor as pt

MODE = pytensor.compile.mode.Mode("py", "fast_run")
pytensor.config.on_opt_error = "raise"
s = pt.dscalar("s")
pytensor.function([s], pt.sign(s / np.array([1.0, 2.0])), mode=MODE)
