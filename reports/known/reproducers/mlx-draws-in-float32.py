"""Exits non-zero while the mlx backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.tensor as pt

rng = pytensor.shared(np.random.default_rng(0))
f = pytensor.function([], pt.random.normal(1000.0, 1e-4, size=100, dtype="float64", rng=rng), mode="MLX")

distinct = len(set(np.array(f())))
assert distinct == 100, f"{distinct} distinct values in 100 draws"
