"""Exits non-zero while MLX's ifelse broadcasts the chosen branch against the other."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.ifelse import ifelse

flag, x, y = pt.scalar("flag", dtype="bool"), pt.dvector("x"), pt.dvector("y")
f = pytensor.function([flag, x, y], ifelse(flag, x, y), mode="MLX")
np.testing.assert_array_equal(np.array(f(True, [7.0], [1.0, 1.0])), [7.0], strict=True)
