"""Exits non-zero while the draws of CAR do not have the covariance of its density."""

import numpy as np
import pymc as pm

ring = np.roll(np.eye(4), 1, axis=0) + np.roll(np.eye(4), -1, axis=0)
draws = pm.draw(pm.CAR.dist(np.zeros(4), ring, alpha=0.5, tau=2.0, size=5000), random_seed=1)
precision = 2.0 * (np.diag(ring.sum(axis=0)) - 0.5 * ring)
np.testing.assert_allclose(np.cov(draws.T), np.linalg.inv(precision), atol=0.03)
