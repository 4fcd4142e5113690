"""Exits non-zero while the Ops' own forward rules need a gradient in an operand that does not move."""

import pytensor
import pytensor.tensor as pt

x, u = pt.dvectors("x", "u")
order = pt.dvector("order")
pytensor.gradient.Rop(pt.ive(order, x), x, u, use_op_rop_implementation=True)
