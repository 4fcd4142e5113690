"""Exits non-zero while a batched write through a column and a row of indices fails."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x, y, i = pt.dmatrix("x"), pt.dtensor3("y"), pt.lvector("i")
batched = pt.vectorize(lambda values: x[i[:, None], i].inc(values), "(k,k)->(m,n)")(y)
f = pytensor.function([x, y, i], batched, mode=pytensor.compile.mode.Mode("cvm", "fast_run"))
values = np.arange(8.0).reshape(2, 2, 2)
np.testing.assert_array_equal(f(np.zeros((2, 2)), values, [0, 1]), values)
