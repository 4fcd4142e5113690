"""Exits non-zero while the mlx backend rounds the constant factors of a float64 Gemv to float32."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.tensor.blas import Gemv

a, x, y = pt.dmatrix("a"), pt.dvector("x"), pt.dvector("y")
f = pytensor.function([a, x, y], Gemv(inplace=False)(y, np.float64(0.7), a, x, np.float64(0.3)), mode="MLX")
got = np.array(f(np.ones((1, 1)), np.ones(1), np.zeros(1)))
np.testing.assert_allclose(got, [0.7], rtol=1e-12)
