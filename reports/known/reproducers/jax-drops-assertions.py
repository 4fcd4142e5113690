"""Exits non-zero while the jax backend shows this fault: missing error."""

import numpy as np
import pytensor
import pytensor.raise_op
import pytensor.tensor as pt

x = pt.tensor("x", dtype="float64", shape=())
x1 = pt.tensor("x1", dtype="bool", shape=())
x2 = pt.tensor("x2", dtype="bool", shape=())
outputs = [
    pytensor.raise_op.Assert(msg="out of range")(x, pt.scalar_from_tensor(x2), pt.scalar_from_tensor(x1))
]

values = [
    np.array(9.0, "float64"),
    np.array(False, "bool"),
    np.array(True, "bool"),
]
f = pytensor.function([x, x1, x2], outputs, mode="JAX")
np.testing.assert_raises(Exception, lambda: np.array(f(*values)[0]))
