"""Exits non-zero while the Ops' own forward rules cannot pass a vector of lengths."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x, u = pt.dvectors("x", "u")
slope = pytensor.gradient.Rop(pt.tile(x, 2), x, u, use_op_rop_implementation=True)
np.testing.assert_allclose(slope.eval({x: [1.0], u: [3.0]}, on_unused_input="ignore"), [3.0, 3.0])
