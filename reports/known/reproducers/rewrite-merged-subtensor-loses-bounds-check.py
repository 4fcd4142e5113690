"""Exits non-zero while the py backend shows this fault: missing error."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="float64", shape=(None,))
outputs = [x[1:][-1]]

values = [np.array([1.0], "float64")]
f = pytensor.function([x], outputs, mode=pytensor.compile.mode.Mode("py", "fast_run"))
np.testing.assert_raises(Exception, lambda: np.array(f(*values)[0]))
