"""Dies while the mlx backend writes past the end of a buffer in a 1 by 1 solve."""

import numpy as np
import pytensor
import pytensor.tensor as pt

a, b = pt.dmatrix("a"), pt.dvector("b")
f = pytensor.function([a, b], pt.linalg.solve(a, b), mode="MLX")

# The damage shows only once the allocator comes across it.
results = [f(np.array([[4.0]]), np.array([float(n)])) for n in range(5000)]
for n, got in enumerate(results):
    assert np.array(got) == n / 4, got
