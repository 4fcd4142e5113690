"""Exits non-zero while the jax backend shows this fault: error."""

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.graph.replace import vectorize_graph

x, rows = pt.tensor("x", shape=(4,)), pt.tensor("rows", shape=(2, 4))
results = pytensor.scan(lambda item: (2 * item, item**2), sequences=[x], return_updates=False)
f = pytensor.function([rows], vectorize_graph(results, {x: rows}), mode="JAX")
got = [np.array(result) for result in f(np.ones((2, 4)))]  # fails here
