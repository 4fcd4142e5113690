"""Exits non-zero while the cvm backend shows this fault: error."""

import numpy as np
import pytensor
import pytensor.tensor as pt
import pytensor.typed_list

a = pt.tensor("a", dtype="float64", shape=(None,))
b = pt.tensor("b", dtype="float64", shape=(None,))
i = pt.tensor("i", dtype="int64", shape=())
x = pt.tensor("x", dtype="float64", shape=(None,))
outputs = [pytensor.typed_list.basic.getitem(pytensor.typed_list.make_list([a, b, x]), i)]

values = [
    np.array([1.0], "float64"),
    np.array([1.0], "float64"),
    np.array(-1, "int64"),
    np.array([1.0], "float64"),
]
f = pytensor.function([a, b, i, x], outputs, mode=pytensor.compile.mode.Mode("cvm", "fast_run"))
got = [np.array(result) for result in f(*values)]  # fails here
