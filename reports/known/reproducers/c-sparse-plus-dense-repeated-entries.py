"""Exits non-zero while the cvm backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.sparse
import pytensor.tensor as pt
import scipy.sparse

x = pytensor.sparse.matrix("csr", "x", dtype="float64")
y = pt.tensor("y", dtype="float64", shape=(None, None))
outputs = [x + y]

values = [
    scipy.sparse.csr_matrix((np.array([-0.4549078515023508, 0.7482660500605842, 0.11433991422601908, 1.5358481111800266, 0.9230020481834584, 2.6584188021675272, 2.1656196556054983, -2.697583187665333, -2.4305090069933977, 1.2959136118345986], "float64"), [0, 0, 3, 1, 1, 4, 2, 2, 1, 1], [0, 3, 6, 8, 10]), shape=(4, 5)),
    np.full((4, 5), 1.0, "float64"),
]
f = pytensor.function([x, y], outputs, mode=pytensor.compile.mode.Mode("cvm", "fast_run"))
got = np.array(f(*values)[0])
expected = np.array([[1.2933581985582334, 1.0, 1.0, 1.114339914226019, 1.0], [1.0, 3.458850159363485, 1.0, 1.0, 3.6584188021675272], [1.0, 1.0, 0.4680364679401654, 1.0, 1.0], [1.0, -0.13459539515879904, 1.0, 1.0, 1.0]], "float64")
np.testing.assert_allclose(got, expected, rtol=0, atol=8e-14)
