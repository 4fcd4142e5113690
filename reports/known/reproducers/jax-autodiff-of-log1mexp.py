"""Exits non-zero while JAX's own gradient of log1mexp is NaN next to zero."""

import jax
import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.dscalar("x")
f = pytensor.function([x], pt.log1mexp(x), mode="JAX")
gradient = jax.grad(lambda value: f.vm.jit_fn(value)[0])(-1e-18)
np.testing.assert_allclose(gradient, -1e18)
