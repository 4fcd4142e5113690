"""Exits non-zero while PyTensor shows this fault: lost digits."""

import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.dvector("x")
a, c = pt.dscalars("a", "c")
ratio = x / pt.sqrt(c + x**2)
gradient = pytensor.grad((3 * pt.log(1 + ratio) + a * pt.log(1 - ratio)).sum(), x)
got = pytensor.function([x, a, c], gradient)([615.0], 4.5, 6.5)
# As written, it is right to 2e-11.
np.testing.assert_allclose(got, [-0.014633915807634245], rtol=1e-9)
