"""A model's log-density and its gradient in Python, as functions of the sampler's own coordinates."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pytensor
import pytensor.tensor as pt
import scipy

from conformance._data.graph import Variable
from conformance._pymc import models
from conformance._pymc.variables.evaluation import python_function

Point = dict[str, np.ndarray]
_ITERATIONS = 15


def vector_of(point: Mapping[str, Any], names: Sequence[str]) -> np.ndarray:
    return np.concatenate([np.ravel(point[name]) for name in names]).astype("float64")


def with_vector(point: Mapping[str, Any], names: Sequence[str], vector: np.ndarray) -> Point:
    changed, start = dict(point), 0
    for name in names:
        like = np.asarray(point[name])
        changed[name] = vector[start : (start := start + like.size)].reshape(like.shape).astype(like.dtype)
    return changed


class Density:
    def __init__(self, model: Any, names: Sequence[str]) -> None:
        """`names` are those of the value variables in which the gradient is taken."""
        self._model, self.names = model, list(names)

    @cached_property
    def outputs(self) -> list[Variable]:
        """The log-density, and its gradient as one vector."""
        from pymc.pytensorf import rewrite_pregrad

        named = {variable.name: variable for variable in self._model.value_vars}
        cost = rewrite_pregrad(models.with_one_minibatch([self._model.logp()])[0])
        gradients = pytensor.grad(cost, [named[name] for name in self.names], disconnected_inputs="ignore")
        return [cost, pt.concatenate([getattr(one, "values", one).ravel() for one in gradients])]

    def at(self, point: Mapping[str, Any]) -> tuple[float, np.ndarray]:
        height, gradient = self._function(*(point[variable.name] for variable in self._model.value_vars))
        return float(height), np.array(gradient, "float64")

    def climbed(self, point: Point) -> Point:
        """A few steps uphill. The very top may be a spike, where a scale is 0."""

        def downhill(vector: np.ndarray) -> tuple[float, np.ndarray]:
            height, gradient = self.at(with_vector(point, self.names, vector))
            return (-height, -gradient) if np.isfinite([height, *gradient]).all() else (math.inf, 0 * vector)

        start, options = vector_of(point, self.names), {"maxiter": _ITERATIONS}
        found = scipy.optimize.minimize(downhill, start, jac=True, method="L-BFGS-B", options=options)
        return with_vector(point, self.names, found.x)

    @cached_property
    def _function(self) -> Any:
        return python_function(self._model.value_vars, self.outputs, models.parameter_checks(self._model))
