"""Exits non-zero while JAX's own gradient of a remainder takes another quotient than the remainder does."""

import jax
import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.dscalar("x")
f = pytensor.function([x], np.float64(1.0) % x, mode="JAX")
gradient = jax.grad(lambda value: f.vm.jit_fn(value)[0])(0.1)
np.testing.assert_allclose(gradient, -(1.0 // 0.1))
