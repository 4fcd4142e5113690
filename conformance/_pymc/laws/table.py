"""What a line of the catalog's table says of a distribution, besides its law."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np

from conformance._data.status import Link
from conformance._pymc.laws.law import Law
from conformance._pymc.laws.named import law_named

Formula = Callable[..., Any]
# How a parameter is made from the unconstrained input in which the gradient is taken. `data` has none.
Scale = Literal["real", Link, "data"]


@dataclass(frozen=True)
class Parameter:
    value: Any
    scale: Scale


real, positive, chance = (partial(Parameter, scale=scale) for scale in ("real", "log", "logit"))
weights, ordered, data = (partial(Parameter, scale=scale) for scale in ("softmax", "ordered", "data"))


@dataclass(frozen=True)
class Point:
    values: tuple[Any, ...]
    parameters: Mapping[str, Any]
    # Inputs on the unconstrained scale: the free variable as `free`, and parameters by name.
    unconstrained: Mapping[str, Any]


def at(*values: Any, unconstrained: Mapping[str, Any] | None = None, **parameters: Any) -> Point:
    """A sample: observations, and what differs from the ordinary sample."""
    return Point(values, parameters, unconstrained or {})


@dataclass(frozen=True)
class Transformed:
    """A free variable that PyMC transforms in a way of its own, such as a simplex."""

    ordinary: Any
    # From the unconstrained value and the law, up to a term that depends on no input.
    logp: Formula


@dataclass(frozen=True)
class Distribution:
    name: str
    parameters: Mapping[str, Parameter]
    # `ordinary` comes first, and sets the number of observations.
    samples: Mapping[str, Point]
    # From the parameters. By default, the law of that name.
    law: Callable[..., Law] | None = None
    # The logarithm of a constant factor that PyMC leaves out of the density.
    left_out: float = 0.0
    # Which of `logcdf` and `icdf` PyMC has.
    has: str = ""
    # From the parameters, SciPy's frozen distribution; or else draws, given also a generator and a size.
    like: Callable[..., Any] | None = None
    draw: Callable[..., Any] | None = None
    # PyMC's variable, from the module, a shape and the parameters. By default `pymc.NAME.dist`.
    make: Callable[..., Any] | None = None
    # `interval` is PyMC's default for the support. With `value`, the gradient is taken in the observations.
    free: Literal["interval", "value"] | Transformed | None = None
    # PyMC's `logcdf` takes one value at a time.
    scalar_logcdf: bool = False
    # PyMC's log-density takes one observation, and no axis of them.
    unbatched: bool = False
    # Samples that have no right answer, each as `quantity:sample`.
    without: str = ""

    @property
    def ordinary(self) -> np.ndarray:
        return np.array(self.samples["ordinary"].values)

    @property
    def is_discrete(self) -> bool:
        return self.ordinary.dtype.kind == "i"

    def values_at(self, point: Point) -> np.ndarray:
        """Always as many, so that no sample makes JAX or MLX compile again."""
        return np.resize(np.array(point.values or self.ordinary, self.ordinary.dtype), self.ordinary.shape)

    def parameters_at(self, point: Point) -> dict[str, Any]:
        if unknown := point.parameters.keys() - self.parameters.keys():
            raise ValueError(f"{self.name} has no parameter {min(unknown)!r}")
        return {name: point.parameters.get(name, p.value) for name, p in self.parameters.items()}

    def law_at(self, **parameters: Any) -> Law:
        return self.law(**parameters) if self.law else law_named(self.name, **parameters)

    def variable(self, pymc: Any, shape: tuple[int, ...], **parameters: Any) -> Any:
        if self.make:
            return self.make(pymc, shape, **parameters)
        return getattr(pymc, self.name).dist(**parameters, shape=shape)

    def draws(self, rng: np.random.Generator, size: tuple[int, ...], **parameters: Any) -> Any:
        if self.draw:
            return self.draw(rng, size, **parameters)
        assert self.like is not None
        return self.like(**parameters).rvs(size=size, random_state=rng)
