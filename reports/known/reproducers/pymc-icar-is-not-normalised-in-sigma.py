"""Exits non-zero while ICAR's density does not scale with sigma."""

import numpy as np
import pymc as pm

path = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]])
wide, narrow = (pm.logp(pm.ICAR.dist(path, sigma=sigma), np.zeros(3)).eval() for sigma in (2.0, 1.0))
# Two directions are free, and each is twice as wide.
np.testing.assert_allclose(wide - narrow, -2 * np.log(2), rtol=1e-6)
