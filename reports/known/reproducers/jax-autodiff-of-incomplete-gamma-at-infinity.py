"""Exits non-zero while JAX's own gradient of gammainc in the shape is NaN at infinity."""

import jax
import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.dscalar("x")
f = pytensor.function([x], pt.gammainc(x, np.inf), mode="JAX")
gradient = jax.grad(lambda value: f.vm.jit_fn(value)[0])(3.0)
np.testing.assert_allclose(gradient, 0.0)
