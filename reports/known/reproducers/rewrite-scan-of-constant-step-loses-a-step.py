"""Exits non-zero while a loop whose step ignores its state loses a step."""

import numpy as np
import pytensor
import pytensor.tensor as pt

MODE = pytensor.compile.mode.Mode("py", "fast_run")
start, w = pt.dscalars("start", "w")
states, _ = pytensor.scan(lambda s, w: pt.exp(w), outputs_info=[start], non_sequences=[w], n_steps=4)
f = pytensor.function([start, w], states, mode=MODE)

np.testing.assert_allclose(f(5.0, 0.0), np.ones(4), strict=True)
