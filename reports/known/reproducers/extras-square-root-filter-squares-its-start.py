"""Exits non-zero while the square-root filter squares the initial covariance."""

import numpy as np
import pytensor.tensor as pt
from pymc_extras.statespace.filters import SquareRootFilter
from scipy import stats

data, one, zero = np.array([[0.4], [0.1]]), np.eye(1), np.zeros(1)
matrices = data, zero, 3 * one, zero, zero, one, one, one, one, one
first = SquareRootFilter().build_graph(*map(pt.as_tensor, matrices))[-1].eval()[0]
np.testing.assert_allclose(first, stats.norm(0, np.sqrt(3 + 1)).logpdf(0.4), rtol=1e-6)
