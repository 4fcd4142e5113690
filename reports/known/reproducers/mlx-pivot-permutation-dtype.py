"""Exits non-zero while the mlx backend shows this fault: wrong dtype."""

import numpy as np
import pytensor
import pytensor.tensor as pt
import pytensor.tensor.linalg.decomposition.lu

x = pt.tensor("x", dtype="int32", shape=(None,))
outputs = [pytensor.tensor.linalg.decomposition.lu.PivotToPermutations(inverse=True)(x)]

values = [np.array([0], "int32")]
f = pytensor.function([x], outputs, mode="MLX")
got = np.array(f(*values)[0])
assert got.dtype == "int64", got.dtype
