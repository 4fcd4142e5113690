"""Exits non-zero while the py backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x, y, z = pt.bvector("x"), pt.bvector("y"), pt.dvector("z")
values = [np.array([11], "int8"), np.array([12], "int8"), np.array([0.5])]
f = pytensor.function([x, y, z], z * (x * y), mode=pytensor.compile.mode.Mode("py", "fast_run"))
got = f(*values)
expected = np.array([-62.0])  # 11 * 12 is -124 as an int8
np.testing.assert_allclose(got, expected)
