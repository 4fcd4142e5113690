"""Exits non-zero while `ive` of a negative fractional order has the wrong sign on MLX."""

import numpy as np
import pytensor
import pytensor.tensor as pt
import scipy.special

x = pt.dvector("x")
f = pytensor.function([x], pt.ive(-1.5, x), mode="MLX")

values = np.array([0.5, 2.0])
np.testing.assert_allclose(np.array(f(values)), scipy.special.ive(-1.5, values), rtol=1e-6)
