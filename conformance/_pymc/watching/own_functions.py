"""A sampler's own compiled functions, as functions of a point. They are quick enough for every draw."""

import contextlib
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from pytensor.compile.sharedvalue import SharedVariable

from conformance._data.status import Role
from conformance._execution.calling import Observer
from conformance._pymc.density import Point, with_vector
from conformance._pymc.joined import values_at
from conformance._sources.capture.recording import Watched, values_for


def own_gradient(functions: list[Watched], model: Any, point: Point) -> Callable[..., Any] | None:
    """By the sampler's own function, where that gives it in all continuous variables."""
    names = [variable.name for variable in model.continuous_value_vars]
    size = sum(np.size(point[name]) for name in names)
    # Each element holds its own position, so the function's inputs tell their order.
    numbered = with_vector(
        {name: np.asarray(x, "float64") for name, x in point.items()}, names, np.arange(size)
    )
    for watched in functions:
        if watched.program and (watched.handed or watched.function) and "gradient" in watched.record.roles:
            given = values_at(numbered, watched.inputs, model)
            explicit = [v for v in watched.inputs if v in given and not isinstance(v, SharedVariable)]
            order = np.concatenate(
                [[], *(np.ravel(given[v]) for v in explicit if v.dtype.startswith("float"))]
            )
            if np.array_equal(np.sort(order), np.arange(size)) and values_for(watched, given) is not None:
                gradient = partial(
                    _gradient_at, watched, watched.observer(watched.program), model, order.argsort()
                )
                with contextlib.suppress(IndexError):  # it gives the gradient in fewer
                    gradient(point)
                    return gradient
    return None


def own_log_density(functions: list[Watched], model: Any) -> Callable[[Point], float] | None:
    for watched in functions:
        if watched.program and (watched.handed or watched.function) and "log-density" in watched.record.roles:
            results = partial(_results_at, "log-density", watched, watched.observer(watched.program), model)
            return lambda point: float(results(point).sum())
    return None


def _gradient_at(
    watched: Watched, observer: Observer, model: Any, order: np.ndarray, point: Point
) -> np.ndarray:
    return _results_at("gradient", watched, observer, model, point)[order]


def _results_at(role: Role, watched: Watched, observer: Observer, model: Any, point: Point) -> np.ndarray:
    results = observer.values(values_for(watched, values_at(point, watched.inputs, model)) or ())
    pairs = zip(results, watched.record.roles, strict=False)
    return np.concatenate(
        [value.array.ravel() for value, own in pairs if own == role and value.array is not None]
    )
