"""Laws of time series. Time is the last axis of an observation, or the one before a step's own."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from conformance._pymc.laws.continuous import normal
from conformance._pymc.laws.law import Law, option
from conformance._pymc.laws.numbers import sqrt


@dataclass(frozen=True)
class RandomWalk(Law):
    start: Law
    step: Law

    @property
    def name(self) -> str:
        return f"RandomWalk({self.step.name})"

    @property
    def ndim(self) -> int:
        return self.step.ndim + 1

    @property
    def is_discrete(self) -> bool:
        return self.step.is_discrete

    def logpdf(self, x: Any) -> Any:
        values = np.moveaxis(x, -self.ndim, 0)
        return self.start.logpdf(values[0, ...]) + self.step.logpdf(np.diff(values, axis=0)).sum(0)


@dataclass(frozen=True)
class AR(Law):
    rho: Any
    sigma: Any
    start: Law
    order: int = option()
    constant: bool = option()
    ndim = 1

    def axes_of(self, name: str) -> int:
        return int(name == "rho" or (name == "start" and not self.start.ndim))

    def logpdf(self, x: Any) -> Any:
        order, length = self.order, x.shape[-1]
        mean = self.rho[..., :1] * self.constant
        for lag in range(1, order + 1):
            mean = mean + self.rho[..., lag - 1 + self.constant, None] * x[..., order - lag : length - lag]
        first, sigma = self.start.logpdf(x[..., :order]), np.asarray(self.sigma)
        total = (first if self.start.ndim else first.sum(-1)) + _steps(x[..., order:], mean, sigma[..., None])
        return np.where(sigma > 0, total, -math.inf)


@dataclass(frozen=True)
class GARCH11(Law):
    omega: Any
    alpha_1: Any
    beta_1: Any
    initial_vol: Any
    ndim = 1

    def logpdf(self, x: Any) -> Any:
        variances = [self.initial_vol**2]
        for before in np.moveaxis(x, -1, 0)[:-1]:
            variances.append(self.omega + self.alpha_1 * before**2 + self.beta_1 * variances[-1])
        deviations = sqrt(np.stack(np.broadcast_arrays(*variances), -1))
        return np.where(self.initial_vol > 0, _steps(x, 0, deviations), -math.inf)


@dataclass(frozen=True)
class EulerMaruyama(Law):
    """`drift` and `diffusion` are the user's own, at each value of the series but the last."""

    dt: Any
    drift: Any
    diffusion: Any
    start: Law
    ndim = 1
    AXES: ClassVar = {"drift": 1, "diffusion": 1}

    def logpdf(self, x: Any) -> Any:
        dt = np.asarray(self.dt)[..., None]
        steps = _steps(x[..., 1:], x[..., :-1] + dt * self.drift, sqrt(dt) * self.diffusion)
        return self.start.logpdf(x[..., 0]) + steps


def _steps(x: Any, mean: Any, deviation: Any) -> Any:
    valid = np.asarray(deviation > 0)
    return np.where(valid, normal(x, mean, np.where(valid, deviation, 1)), -math.inf).sum(-1)
