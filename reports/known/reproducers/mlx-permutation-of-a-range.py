"""Exits non-zero while the mlx backend shows this fault: error."""

import numpy as np
import pytensor
import pytensor.tensor as pt

rng = pytensor.shared(np.random.default_rng(0))
v, v1 = pt.random.permutation(np.array(6, "int64"), size=None, rng=rng).owner.outputs
outputs = [v1]

values = []
f = pytensor.function([], outputs, updates={rng: v}, mode="MLX")
got = [np.array(result) for result in f(*values)]  # fails here
