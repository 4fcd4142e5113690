"""Exits non-zero while PyTensor shows this fault: a gradient that is not finite."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.graph import rewrite_graph

x = pt.dvector("x")
# The passes that PyMC applies before it takes a gradient.
cost = rewrite_graph(pt.log1p(-pt.sigmoid(x)).sum(), include=("canonicalize", "stabilize"))
got = pytensor.function([x], pytensor.grad(cost, x))([40.0])
np.testing.assert_allclose(got, [-1.0])
