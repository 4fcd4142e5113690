"""Exits non-zero while local_neg_to_mul raises on an unsigned operand."""

import pytensor
import pytensor.tensor as pt

MODE = pytensor.compile.mode.Mode("py", "fast_run")
pytensor.config.on_opt_error = "raise"
x = pt.vector("x", dtype="uint8")
pytensor.function([x], pt.erfc(-x), mode=MODE)
