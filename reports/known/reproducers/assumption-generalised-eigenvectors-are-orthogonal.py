"""Exits non-zero while generalised eigenvectors are taken to be orthogonal."""

import numpy as np
import pytensor
import pytensor.tensor as pt

MODE = pytensor.compile.mode.Mode("py", "fast_run")
a, b = pt.dmatrices("a", "b")
vectors = pt.linalg.eigh(a, b)[1]
f = pytensor.function([a, b], vectors @ vectors.T, mode=MODE)

np.testing.assert_allclose(f(np.diag([1.0, 2.0]), 4 * np.eye(2)), np.eye(2) / 4)
