"""Exits non-zero while diag_of_blockdiag raises on stacks of blocks."""

import pytensor
import pytensor.tensor as pt

MODE = pytensor.compile.mode.Mode("py", "fast_run")
pytensor.config.on_opt_error = "raise"
a, b = pt.dtensor3s("a", "b")
pytensor.function([a, b], pt.diagonal(pt.linalg.block_diag(a, b), 0, 1, 2), mode=MODE)
