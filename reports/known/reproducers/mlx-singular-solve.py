"""Exits non-zero while the mlx backend raises, hangs or gives finite numbers for a singular system."""

import faulthandler

import numpy as np
import pytensor
import pytensor.tensor as pt

a, b = pt.dmatrix("a"), pt.dvector("b")
f = pytensor.function([a, b], pt.linalg.solve_triangular(a, b, lower=True), mode="MLX")

faulthandler.dump_traceback_later(30, exit=True)
for _ in range(10):
    got = np.array(f(np.array([[2.0, 0.0], [1.0, 0.0]]), np.array([2.0, 3.0])))
    assert not np.isfinite(got).all(), got
