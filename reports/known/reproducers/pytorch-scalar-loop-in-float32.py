"""Exits non-zero while PyTorch rounds the results of a ScalarLoop to float32."""

import numpy as np
import pytensor
import pytensor.scalar as ps
import pytensor.tensor as pt
from pytensor.scalar.loop import ScalarLoop
from pytensor.tensor.elemwise import Elemwise

state, x = ps.float64(), pt.dvector("x")
squared = Elemwise(ScalarLoop([state], [state * state]))(1, x)
f = pytensor.function([x], squared, mode="PYTORCH")

np.testing.assert_allclose(f(np.array([0.1])).astype("float64"), [0.01], rtol=1e-12)
