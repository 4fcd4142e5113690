"""Exits non-zero while the mlx backend gives an indefinite matrix a finite factor."""

import numpy as np
import pytensor
import pytensor.tensor as pt

a = pt.dmatrix("a")
f = pytensor.function([a], pt.linalg.cholesky(a), mode="MLX")
got = np.array(f(np.array([[1.0, 2.0], [2.0, 1.0]])))
assert np.isnan(got).any(), got
