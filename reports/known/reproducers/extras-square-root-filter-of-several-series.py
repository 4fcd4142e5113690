"""Exits non-zero while the square-root filter misjudges one observation of two series."""

import numpy as np
import pytensor.tensor as pt
from pymc_extras.statespace.filters import SquareRootFilter
from scipy import stats

data, one, design, noise = np.array([[0.4, -0.7]]), np.eye(1), np.array([[1.0], [0.8]]), 0.25 * np.eye(2)
matrices = data.repeat(2, 0), np.zeros(1), one, np.zeros(1), np.zeros(2), one, design, one, noise, one
first = SquareRootFilter().build_graph(*map(pt.as_tensor, matrices))[-1].eval()[0]
np.testing.assert_allclose(
    first, stats.multivariate_normal(cov=design @ design.T + noise).logpdf(data), rtol=1e-6
)
