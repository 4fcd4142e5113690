"""Exits non-zero while local_sumsqr2dot raises on a factor that is an input."""

import pytensor
import pytensor.tensor as pt

MODE = pytensor.compile.mode.Mode("py", "fast_run")
pytensor.config.on_opt_error = "raise"
x, y = pt.dtensor3s("x", "y")
pytensor.function([x, y], pt.sqr(x * y).sum((1, 2)), mode=MODE)
