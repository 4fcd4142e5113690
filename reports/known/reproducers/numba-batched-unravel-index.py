"""Exits non-zero while Numba cannot compile a batched unravel_index."""

import numpy as np
import pytensor
import pytensor.tensor as pt

i = pt.lmatrix("i")
batched = pt.vectorize(lambda row: pt.unravel_index(row, (3, 4)), "(n)->(n),(n)")
rows, _ = pytensor.function([i], batched(i), mode="NUMBA")([[5]])
np.testing.assert_array_equal(rows, [[1]])
