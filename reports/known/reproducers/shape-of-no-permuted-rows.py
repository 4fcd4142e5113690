"""Exits non-zero while a permuted matrix without rows is inferred to have one."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.tensor.basic import permute_row_elements

x, order = pt.dmatrix("x"), pt.lvector("order")
inferred = pytensor.function([x, order], permute_row_elements(x, order).shape)(np.ones((0, 2)), [1, 0])
np.testing.assert_array_equal(inferred, [0, 2])
