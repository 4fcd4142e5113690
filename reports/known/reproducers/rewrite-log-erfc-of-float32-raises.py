"""Exits non-zero while local_log_erfc raises on a float32, and so leaves log(erfc(12)) at -inf."""

import pytensor
import pytensor.tensor as pt

MODE = pytensor.compile.mode.Mode("py", "fast_run")
pytensor.config.on_opt_error = "raise"
x = pt.vector("x", dtype="float32")
pytensor.function([x], pt.log(pt.erfc(x)), mode=MODE)
