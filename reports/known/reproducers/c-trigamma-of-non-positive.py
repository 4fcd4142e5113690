"""Exits non-zero while the cvm backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="float64", shape=(None,))
outputs = [pt.tri_gamma(x)]

values = [np.array([-1.5], "float64")]
f = pytensor.function([x], outputs, mode=pytensor.compile.mode.Mode("cvm", "fast_run"))
got = np.array(f(*values)[0])
expected = np.array([9.379246644989124], "float64")
np.testing.assert_allclose(got, expected, rtol=0, atol=5e-09)
