"""For a function that a program has converted to JAX, and that JAX may trace and differentiate."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from conformance._data.graph import Variable


def jitted(function: Callable[..., Any]) -> Callable[..., Any]:
    import jax

    return jax.jit(function)


def with_gradient(
    function: Callable[..., Any], inputs: Sequence[Variable], data: Sequence[Any] = ()
) -> Callable[..., list[Any]]:
    """Gives its first result, and then JAX's own gradient of that in each input that is a float."""
    import jax

    floats = tuple(n for n, variable in enumerate(inputs) if variable.dtype.startswith("float"))
    both = jax.jit(jax.value_and_grad(lambda *values: function(*values, *data)[0], argnums=floats))

    def call(*values: Any) -> list[Any]:
        value, gradients = both(*values)
        return [value, *gradients]

    return call


def concrete(values: Sequence[Any]) -> list[np.ndarray] | None:
    """Also of what `jax.grad` traces with. None for what `jit` or `vmap` traces with."""
    known = [value.to_concrete_value() if hasattr(value, "to_concrete_value") else value for value in values]
    return None if any(value is None for value in known) else [np.array(value) for value in known]


def report_when_run(callback: Callable[..., None], values: Sequence[Any]) -> None:
    """The code that is being traced will call it with these values."""
    import jax

    jax.debug.callback(callback, *values)
