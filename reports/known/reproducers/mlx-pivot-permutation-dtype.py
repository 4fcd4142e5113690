"""Exits non-zero while MLX returns a permutation of another dtype than declared."""

import numpy as np
import pytensor
import pytensor.tensor as pt

pivots = pt.ivector("pivots")
order = pt.linalg.pivot_to_permutation(pivots, inverse=True)
got = np.array(pytensor.function([pivots], order, mode="MLX")(np.array([0], "int32")))
assert got.dtype == order.dtype, f"declared {order.dtype}, got {got.dtype}"
