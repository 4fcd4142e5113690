"""Exits non-zero while the mlx backend shows this fault: a wrong value."""

import numpy as np
import pytensor
import pytensor.tensor as pt
import pytensor.tensor.elemwise

x = pt.tensor("x", dtype="uint8", shape=(None, None))
outputs = [
    pytensor.tensor.elemwise.CAReduce(
        scalar_op=pytensor.scalar.basic.or_,
        axis=(1,),
        dtype="uint8",
        acc_dtype="uint64",
        upcast_discrete_output=False,
    )(x)
]

values = [np.array([[8]], "uint8")]
f = pytensor.function([x], outputs, mode="MLX")
got = np.array(f(*values)[0])
expected = np.array([8], "uint8")
np.testing.assert_array_equal(got, expected)
