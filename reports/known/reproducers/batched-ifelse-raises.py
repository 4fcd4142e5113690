"""Exits non-zero while a vectorized ifelse raises."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.graph.replace import vectorize_graph
from pytensor.ifelse import ifelse

flag, x, rows = pt.bscalar("flag"), pt.dvector("x"), pt.dmatrix("rows")
chosen = vectorize_graph(ifelse(flag, 2 * x, x), {x: rows})
f = pytensor.function([flag, rows], chosen, mode=pytensor.compile.mode.Mode("py", "fast_run"))
np.testing.assert_allclose(f(1, np.eye(2)), 2 * np.eye(2))
