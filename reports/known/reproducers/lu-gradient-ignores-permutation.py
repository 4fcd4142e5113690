"""Exits non-zero while the gradient of lu(permute_l=True) differs from that of the same product by hand."""

import numpy as np
import pytensor
import pytensor.tensor as pt

a = pt.dmatrix("a")
p, lower, _ = pt.linalg.lu(a)
permuted, _ = pt.linalg.lu(a, permute_l=True)
gradients = [pytensor.grad(factor[0, 0], a) for factor in (permuted, p @ lower)]
f = pytensor.function([a], gradients, mode=pytensor.compile.mode.Mode("py", "fast_run"))
np.testing.assert_allclose(*f([[1.0, 2.0], [4.0, 3.0]]))
