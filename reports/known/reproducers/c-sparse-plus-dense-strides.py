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
    scipy.sparse.csr_matrix((np.array([0.09885511766762445, -2.363462636600202, -1.338581402447581, -0.4409220285727402, -1.886495743526236, 2.414350490216343, -1.5598454186420854, 1.0785111254594888, 2.752470079567648, 1.5522911470407577], "float64"), [0, 1, 2, 3, 4, 0, 3, 3, 4, 0], [0, 5, 7, 9, 10]), shape=(4, 5)),
    np.asfortranarray(np.full((4, 5), 1.0, "float64")),
]
f = pytensor.function([x, y], outputs, mode=pytensor.compile.mode.Mode("cvm", "fast_run"))
got = np.array(f(*values)[0])
expected = np.array([[1.0988551176676244, -1.363462636600202, -0.33858140244758106, 0.5590779714272598, -0.886495743526236], [3.414350490216343, 1.0, 1.0, -0.5598454186420854, 1.0], [1.0, 1.0, 1.0, 2.078511125459489, 3.752470079567648], [2.5522911470407577, 1.0, 1.0, 1.0, 1.0]], "float64")
np.testing.assert_allclose(got, expected, rtol=0, atol=8e-14)
