"""Exits non-zero while the numba backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.sparse
import pytensor.tensor as pt
import scipy.sparse

x = pytensor.sparse.matrix("csr", "x", dtype="float64")
i = pt.tensor("i", dtype="int64", shape=(None,))
g = pytensor.sparse.matrix("csr", "g", dtype="float64")
outputs = [pytensor.sparse.get_item_list_grad(x, i, g)]

values = [
    scipy.sparse.csr_matrix((np.array([-1.3154771104921243, 0.7494489137254114, 0.18834812588545402, -1.5712093144917276, -2.1302815439825116, -1.8362183803176908, -2.428954505805489, -2.7097230416898945, 0.9611197994317546, -1.0848443738465967], "float64"), [2, 2, 4, 2, 2, 3, 3, 1, 1, 3], [0, 3, 5, 7, 10]), shape=(4, 5)),
    np.array([2], "int64"),
    scipy.sparse.csr_matrix((np.array([0.4398194843857306, -0.24461319431068151, -2.727304865677867, 0.7751275767853603, -0.7732889475910056], "float64"), [1, 1, 3, 4, 4], [0, 4, 5]), shape=(2, 5)),
]
f = pytensor.function([x, i, g], outputs, mode="NUMBA")
got = f(*values)[0].toarray()
expected = np.array([[0.0, 0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0, 0.0], [0.0, 0.19520629007504908, 0.0, -2.727304865677867, 0.7751275767853603], [0.0, 0.0, 0.0, 0.0, 0.0]], "float64")
np.testing.assert_allclose(got, expected, rtol=0, atol=8e-14)
