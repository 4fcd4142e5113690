"""Exits non-zero while PyTorch writes the transpose of y into x[1, :, i]."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x, y, i = pt.dtensor3("x"), pt.dmatrix("y"), pt.lvector("i")
f = pytensor.function([x, y, i], [x[1, :, i].set(y), x[1, :, i]], mode="PYTORCH")

array, block, index = (
    np.arange(8.0).reshape(2, 2, 2),
    np.array([[10.0, 20.0], [30.0, 40.0]]),
    np.array([0, 1]),
)
written, read = f(array, block, index)
print("read", read.tolist(), "expected", array[1, :, index].tolist())
np.testing.assert_array_equal(written[1, :, index], block)
