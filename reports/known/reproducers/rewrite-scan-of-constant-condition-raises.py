"""Exits non-zero while scan_push_out_non_seq raises on a loop's condition."""

import pytensor
import pytensor.tensor as pt
from pytensor.scan.utils import until

MODE = pytensor.compile.mode.Mode("py", "fast_run")
pytensor.config.on_opt_error = "raise"
w = pt.dscalar("w")
values, _ = pytensor.scan(lambda w: (pt.exp(w), until(w < 9)), non_sequences=[w], n_steps=4)
pytensor.function([w], values, mode=MODE)
