"""Exits non-zero while the cvm backend shows this fault: error."""

import numpy as np
import pytensor
import pytensor.sparse
import pytensor.tensor as pt
import scipy.sparse

s = pt.tensor("s", dtype="float64", shape=())
x = pytensor.sparse.matrix("csc", "x", dtype="float64")
y = pt.tensor("y", dtype="float64", shape=(None, None))
z = pt.tensor("z", dtype="float64", shape=(None, None))
outputs = [pytensor.sparse.usmm(s, x, y, z)]

values = [
    np.array(1.0, "float64"),
    scipy.sparse.csc_matrix(
        (
            np.array(
                [
                    0.22726829785277758,
                    -0.36551290525741287,
                    -1.3058391339966093,
                    -0.9863597339077379,
                    1.534317855241138,
                    -0.07627431729612022,
                    -2.13689667944121,
                    -0.7673732631618999,
                    -2.520126533059698,
                    -1.5422253673176476,
                ],
                "float64",
            ),
            [0, 3, 0, 1, 3, 0, 2, 1, 2, 3],
            [0, 2, 3, 5, 7, 10],
        ),
        shape=(4, 5),
    ),
    np.full((5, 1), 1.0, "float64"),
    np.array([[1.0]], "float64"),
]
f = pytensor.function([s, x, y, z], outputs, mode=pytensor.compile.mode.Mode("cvm", "fast_run"))
got = [np.array(result) for result in f(*values)]  # fails here
