"""Exits non-zero while the jax backend shows this fault: error."""

import numpy as np
import pytensor
import pytensor.tensor as pt
import pytensor.tensor.extra_ops

v = pt.tensor("v", dtype="float64", shape=(None,))
table = pt.tensor("table", dtype="float64", shape=(None,))
sorter = pt.tensor("sorter", dtype="int64", shape=(None,))
outputs = [pytensor.tensor.extra_ops.SearchsortedOp(side="left")(table, v, sorter)]

values = [
    np.array([1.0], "float64"),
    np.array([1.0], "float64"),
    np.array([0], "int64"),
]
f = pytensor.function([v, table, sorter], outputs, mode="JAX")
got = [np.array(result) for result in f(*values)]  # fails here
