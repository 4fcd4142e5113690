"""Exits non-zero while the py backend takes a fused reciprocal in float32."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.dvector("x")
f = pytensor.function([x], 1 / x + pt.log(x), mode=pytensor.compile.mode.Mode("py", "fast_run"))
np.testing.assert_allclose(f([0.7]), [1 / 0.7 + np.log(0.7)], rtol=1e-13)
