"""Exits non-zero while the py backend shows this fault: error."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.dvector("x")
totals = pytensor.scan(
    lambda item, total: total + item, sequences=[x], outputs_info=[np.float64(0)], return_updates=False
)
f = pytensor.function([x], totals[:-3], mode=pytensor.compile.mode.Mode("py", "fast_run"))
assert f([1.0, 2.0]).shape == (0,)  # fails here
