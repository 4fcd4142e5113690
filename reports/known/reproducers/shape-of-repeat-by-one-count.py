"""Exits non-zero while four elements, each repeated twice, are inferred to be two."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x, n = pt.dvector("x"), pt.lvector("n")
inferred = pytensor.function([x, n], pt.repeat(x, n, 0).shape, on_unused_input="ignore")(np.ones(4), [2])
np.testing.assert_array_equal(inferred, [8])
