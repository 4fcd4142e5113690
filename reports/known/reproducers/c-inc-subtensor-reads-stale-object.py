"""Exits non-zero while the c backend shows this fault: error."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.tensor("x", dtype="float64", shape=(None, None))
x1 = pt.tensor("x1", dtype="float64", shape=(None, None))
x2 = pt.tensor("x2", dtype="float64", shape=(1, 1))
x3 = pt.tensor("x3", dtype="float64", shape=(None, None))
outputs = [pt.inc_subtensor(x3[1::2, :-1], (x1 * x[1::2, :-1]) * x2)]

values = [
    np.array(
        [
            [1.3195536824597136, 2.7511530764692926, 1.7959686935874135, -2.443940820596655],
            [0.41373482859060307, -0.9987799662074832, -1.600324660800657, -1.3449915747729206],
            [-2.1287164218469257, 0.69705494202764, -0.8046173990180372, -2.8098828598862298],
            [-0.4454230600943965, 0.14673731555473957, 1.534022838205141, 2.107733715196077],
            [1.0453776712958476, -0.17501483117454963, 2.425186825946401, -1.923522127881961],
        ],
        "float64",
    ),
    np.full((2, 3), 1.0, "float64"),
    np.array([[2.0]], "float64"),
    np.full((5, 4), 0.0, "float64"),
]
f = pytensor.function([x, x1, x2, x3], outputs, mode=pytensor.compile.mode.Mode("c", "fast_run"))
got = [np.array(result) for result in f(*values)]  # fails here
