"""Exits non-zero while Numba cannot make a list of a contiguous and a strided array."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.typed_list import make_list

a, b = pt.dvector("a"), pt.dvector("b")
f = pytensor.function([a, b], make_list([a, b[::2]])[1], mode="NUMBA")
np.testing.assert_array_equal(f([1.0], [2.0, 3.0, 4.0]), [2.0, 4.0])
