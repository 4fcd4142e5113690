"""Exits non-zero while the gradient of a row that is picked twice counts it once."""

import numpy as np
import pytensor
import pytensor.sparse as ps
import scipy.sparse

x = ps.csr_matrix("x")
cost = ps.get_item_list(x, np.array([0, 0])).toarray().sum()
f = pytensor.function([x], pytensor.grad(cost, x), mode=pytensor.compile.mode.Mode("py", "fast_run"))
np.testing.assert_allclose(f(scipy.sparse.csr_matrix([[1.0], [3.0]])).toarray(), [[2.0], [0.0]])
