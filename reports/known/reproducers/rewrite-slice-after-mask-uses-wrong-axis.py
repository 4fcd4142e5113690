"""Exits non-zero while a slice after a mask is held against the wrong axis."""

import pytensor
import pytensor.tensor as pt

MODE = pytensor.compile.mode.Mode("py", "fast_run")
pytensor.config.on_opt_error = "raise"
x, keep = pt.tensor("x", dtype="float64", shape=(2, 3, 5)), pt.matrix("keep", dtype="bool")
pytensor.function([x, keep], x[keep, :3], mode=MODE)
