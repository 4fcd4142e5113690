"""The vector into which PyMC joins some of a model's variables for a sampler."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from pytensor.compile.sharedvalue import SharedVariable

from conformance._data.graph import Variable


@dataclass(frozen=True)
class Joined:
    # Of the variables in the vector, in order; and for each of the others, the shared variable that holds it.
    shapes: Mapping[Variable, tuple[int, ...]]
    held: Mapping[Variable, Variable]

    def parts_of(self, vector: Variable) -> dict[Variable, Variable]:
        parts, start = dict(self.held), 0
        for variable, shape in self.shapes.items():
            part = vector[start : (start := start + math.prod(shape))].reshape(shape).astype(variable.dtype)
            parts[variable] = variable.type.filter_variable(part)
        return parts


JOINED: WeakKeyDictionary[Variable, Joined] = WeakKeyDictionary()


def values_at(point: Mapping[str, Any], inputs: Sequence[Variable], model: Any) -> dict[Variable, Any]:
    """Of those inputs of a graph that are the model's variables, or a vector of them."""
    explicit = [variable for variable in inputs if not isinstance(variable, SharedVariable)]
    # A function of many draws at once has the same names.
    given = {v: point[v.name] for v in explicit if v.name in point and v.ndim == np.ndim(point[v.name])}
    joined = JOINED.get(explicit[0]) if len(explicit) == 1 else None
    if joined and all(variable.name in point for variable in joined.shapes):
        given = {shared: point[v.name] for v, shared in joined.held.items() if v.name in point}
        given[explicit[0]] = np.concatenate([np.ravel(point[v.name]) for v in joined.shapes])
    elif not given and len(explicit) == 1:
        # nutpie joins them itself, and declares the length.
        vector = np.concatenate(
            [np.ravel(point[v.name]) for v in model.continuous_value_vars] or [np.zeros(0)]
        )
        given = {explicit[0]: vector} if getattr(explicit[0].type, "shape", None) == vector.shape else {}
    return {variable: variable.type.filter(value, allow_downcast=True) for variable, value in given.items()}
