"""Exits non-zero while the py backend shows this fault: wrong dtype."""

import numpy as np
import pytensor
import pytensor.tensor as pt
import pytensor.tensor.blockwise
import pytensor.tensor.linalg.decomposition.lu

a = pt.tensor("a", dtype="int32", shape=(None, None))
v, v1 = pytensor.tensor.blockwise.Blockwise(core_op=pytensor.tensor.linalg.decomposition.lu.LUFactor(overwrite_a=False), signature='(m,m)->(m,m),(m)')(a)
outputs = [v]

values = [np.array([[2]], "int32")]
f = pytensor.function([a], outputs, mode=pytensor.compile.mode.Mode("py", "fast_run"))
got = np.array(f(*values)[0])
assert got.dtype == "int32", got.dtype
