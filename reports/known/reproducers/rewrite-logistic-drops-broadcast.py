"""Exits non-zero while the rewrite to a sigmoid loses the shape of its constant."""

import numpy as np
import pytensor
import pytensor.tensor as pt

MODE = pytensor.compile.mode.Mode("py", "fast_run")
pytensor.config.on_opt_error = "raise"
x = pt.dvector("x")
pytensor.function([x], pt.exp(x) / (np.ones((2, 3)) + pt.exp(x)), mode=MODE)
