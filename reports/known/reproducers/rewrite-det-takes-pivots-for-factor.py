"""Exits non-zero while the pivots of QR are taken for its factor."""

import pytensor
import pytensor.tensor as pt

MODE = pytensor.compile.mode.Mode("py", "fast_run")
pytensor.config.on_opt_error = "raise"
a = pt.dmatrix("a")
pytensor.function([a], [abs(pt.linalg.det(a)), pt.linalg.qr(a, pivoting=True)[1]], mode=MODE)
