"""Values and types as Python source."""

import re
from typing import Any

import numpy as np

from conformance._data.graph import Argument

_ELEMENT_LIMIT = 5000


class Unwritable(Exception):
    """The message says why this cannot be written as source."""


def array_source(value: Any) -> str:
    array = np.asarray(value)
    if array.dtype.kind not in "biufc":
        raise Unwritable(f"it holds a {type(value).__name__}")
    if array.size == 0:
        return f'np.zeros({array.shape}, "{array.dtype}")'
    if array.size > 4 and np.all(array == array.flat[0]):
        return f'np.full({array.shape}, {nested(array.flat[0])}, "{array.dtype}")'
    if array.size > _ELEMENT_LIMIT:
        raise Unwritable(f"an array of {array.size} elements is left, and the limit is {_ELEMENT_LIMIT}")
    return f'np.array({nested(array)}, "{array.dtype}")'


def nested(value: Any) -> str:
    if np.ndim(value):
        return f"[{', '.join(map(nested, value))}]"
    number = np.asarray(value)[()]
    if number.dtype.kind == "c":
        return f"complex({nested(number.real)}, {nested(number.imag)})"
    # `str` gives the shortest digits that come back as the same number of this dtype.
    return re.sub(r"nan|inf", r"np.\g<0>", str(number))


def argument_source(argument: Argument) -> str:
    value = argument.value
    if isinstance(value, np.random.Generator):
        return "np.random.default_rng(0)"
    if hasattr(value, "indptr"):
        parts = f"{array_source(value.data)}, {value.indices.tolist()}, {value.indptr.tolist()}"
        return f"scipy.sparse.{value.format}_matrix(({parts}), shape={value.shape})"
    if not argument.order:
        return array_source(value)
    if set(argument.steps) == {1} and list(argument.order) == list(range(value.ndim))[::-1]:
        return f"np.asfortranarray({array_source(value)})"
    # The buffer as it lies in memory, then the view of it.
    buffer = value
    for axis, step in enumerate(argument.steps):
        buffer = np.repeat(np.flip(buffer, axis) if step < 0 else buffer, abs(step), axis)
    source = array_source(buffer.transpose(argument.order))
    if list(argument.order) != sorted(argument.order):
        source += f".transpose{tuple(np.argsort(argument.order).tolist())}"
    return source + f"[{', '.join(':' if step == 1 else f'::{step}' for step in argument.steps)}]"


def variable_source(declared: Any, name: str | None = None) -> str:
    """A new input of this type."""
    named = f'"{name}", ' if name else ""
    kind = type(declared).__name__
    if kind == "TensorType":
        return f'pt.tensor({named}dtype="{declared.dtype}", shape={declared.shape})'
    if kind == "SparseTensorType":
        return f'pytensor.sparse.matrix("{declared.format}", {named}dtype="{declared.dtype}")'
    if kind == "ScalarType":
        return f'pytensor.scalar.ScalarType("{declared.dtype}")()'
    if kind == "RandomGeneratorType":
        return "pt.random.type.random_generator_type()"
    raise Unwritable(f"it has an input of type {kind}")
