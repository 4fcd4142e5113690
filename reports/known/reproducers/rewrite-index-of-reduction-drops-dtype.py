"""Exits non-zero while an index into a sum loses the sum's dtype."""

import pytensor
import pytensor.tensor as pt

MODE = pytensor.compile.mode.Mode("py", "fast_run")
pytensor.config.on_opt_error = "raise"
a = pt.dmatrix("a")
pytensor.function([a], a.sum(0, dtype="float32")[1], mode=MODE)
