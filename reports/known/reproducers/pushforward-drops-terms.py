"""Exits non-zero while the pushforward of x + y in both operands lacks a term."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x, y, u, v = pt.dvectors("x", "y", "u", "v")
slope = pytensor.gradient.Rop(x + y, [x, y], [u, v])
f = pytensor.function(
    [x, y, u, v], slope, on_unused_input="ignore", mode=pytensor.compile.mode.Mode("py", "fast_run")
)
np.testing.assert_allclose(f([1.0], [2.0], [10.0], [300.0]), [310.0])
