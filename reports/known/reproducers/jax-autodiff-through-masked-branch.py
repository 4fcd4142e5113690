"""Exits non-zero while JAX's own gradient is NaN beside a branch that is not taken."""

import jax
import numpy as np
import pytensor
import pytensor.tensor as pt

x = pt.dvector("x")
f = pytensor.function([x], pt.switch(x > 0, pt.sqrt(x), 0).sum(), mode="JAX")
gradient = jax.grad(lambda value: f.vm.jit_fn(value)[0])(np.array([-1.0, 4.0]))
np.testing.assert_allclose(gradient, [0.0, 0.25])
