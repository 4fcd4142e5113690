"""Exits non-zero while the numba backend shows this fault: error."""

import numpy as np
import pytensor
import pytensor.tensor as pt
import pytensor.typed_list

a = pt.tensor("a", dtype="float64", shape=(None,))
b = pt.tensor("b", dtype="float64", shape=(None,))
x = pt.tensor("x", dtype="float64", shape=(None,))
outputs = [pytensor.typed_list.basic.remove(pytensor.typed_list.make_list([a, b, x]), b)]

values = [
    np.array([1.7665505655834046, 0.4540953026819379, -1.8810280062237363], "float64"),
    np.array([-2.0314955252836713, 2.13816787764459], "float64"),
    np.array([3.5331011311668092, 0.9081906053638757, -3.7620560124474727], "float64"),
]
f = pytensor.function([a, b, x], outputs, mode="NUMBA")
got = [np.array(result) for result in f(*values)]  # fails here
