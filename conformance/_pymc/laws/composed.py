"""Laws that are made of others: truncated, censored, mixed, zero-inflated and hurdle forms."""

import math
from dataclasses import dataclass
from functools import reduce
from typing import Any, ClassVar

import numpy as np

from conformance._pymc.laws.discrete import sums_to_one
from conformance._pymc.laws.law import Law
from conformance._pymc.laws.multivariate import lkj_factor, normal_vector
from conformance._pymc.laws.numbers import floor, log, log1p, logaddexp, logdiffexp, logsumexp, sqrt

_HALF = math.log(0.5)


@dataclass(frozen=True)
class Constant(Law):
    c: Any
    name = "DiracDelta"
    is_discrete = True

    def logpdf(self, x: Any) -> Any:
        # PyMC takes a value that is nearly the constant for the constant.
        return np.where(abs(x - self.c) <= 1e-8 + 1e-5 * abs(self.c), 0.0, -math.inf)

    def logcdf(self, x: Any) -> Any:
        return np.where(x >= self.c, 0.0, -math.inf)

    def ends(self) -> tuple[Any, Any]:
        return self.c, self.c


@dataclass(frozen=True)
class _Derived(Law):
    base: Law

    @property
    def is_discrete(self) -> bool:
        return self.base.is_discrete


@dataclass(frozen=True)
class _Bounded(_Derived):
    lower: Any = -math.inf
    upper: Any = math.inf

    @property
    def name(self) -> str:
        return f"{type(self).__name__}({self.base.name})"

    def ends(self) -> tuple[Any, Any]:
        low, high = self.base.ends()
        return np.maximum(low, self.lower), np.minimum(high, self.upper)

    def just_below(self, bound: Any) -> Any:
        """So that `logsf` takes the bound in."""
        return -floor(-bound) - 1 if self.is_discrete else bound

    def _within(self, x: Any, inside: Any, below: Any, above: Any) -> Any:
        found = np.where(x < self.lower, below, np.where(x > self.upper, above, inside))
        return np.where(self.lower <= self.upper, found, -math.inf)


@dataclass(frozen=True)
class Truncated(_Bounded):
    def logpdf(self, x: Any) -> Any:
        inside = self.base.logpdf(x)
        inside = np.where(inside == -math.inf, inside, inside - self.log_mass(self._start, self.upper))
        return self._within(x, inside, -math.inf, -math.inf)

    def logcdf(self, x: Any) -> Any:
        share = self.log_mass(self._start, x) - self.log_mass(self._start, self.upper)
        return self._within(x, share, -math.inf, 0.0)

    def logsf(self, x: Any) -> Any:
        share = self.log_mass(x, self.upper) - self.log_mass(self._start, self.upper)
        return self._within(x, share, 0.0, -math.inf)

    def log_mass(self, start: Any, end: Any) -> Any:
        """Above `start` and up to `end`, from the nearer tail."""
        below = self.base.logcdf(start)
        from_above = logdiffexp(self.base.logsf(start), self.base.logsf(end))
        return np.where(below < _HALF, logdiffexp(self.base.logcdf(end), below), from_above)

    @property
    def _start(self) -> Any:
        return self.just_below(self.lower)


@dataclass(frozen=True)
class Censored(_Bounded):
    def logpdf(self, x: Any) -> Any:
        at_upper = self.base.logsf(self.just_below(self.upper))
        inside = np.where(x == self.upper, at_upper, self.base.logpdf(x))
        inside = np.where(x == self.lower, self.base.logcdf(self.lower), inside)
        return self._within(x, inside, -math.inf, -math.inf)

    def logcdf(self, x: Any) -> Any:
        return self._within(x, np.where(x == self.upper, 0.0, self.base.logcdf(x)), -math.inf, 0.0)

    def logsf(self, x: Any) -> Any:
        return self._within(x, np.where(x == self.upper, -math.inf, self.base.logsf(x)), 0.0, -math.inf)


@dataclass(frozen=True)
class ZeroInflated(_Derived):
    psi: Any

    @property
    def name(self) -> str:
        return f"{type(self).__name__}{self.base.name}"

    @property
    def rest(self) -> Law:
        """What it draws from with the chance `psi`."""
        return self.base

    def logpdf(self, x: Any) -> Any:
        return self._mixed(np.where(x == 0, 0.0, -math.inf), self.rest.logpdf(x))

    def logcdf(self, x: Any) -> Any:
        return self._mixed(np.where(x >= 0, 0.0, -math.inf), self.rest.logcdf(x))

    def logsf(self, x: Any) -> Any:
        return self._mixed(np.where(x < 0, 0.0, -math.inf), self.rest.logsf(x))

    def ends(self) -> tuple[Any, Any]:
        return 0, self.base.ends()[1]

    def _mixed(self, of_zero: Any, of_rest: Any) -> Any:
        mixed = logaddexp(log1p(-self.psi) + of_zero, log(self.psi) + of_rest)
        return np.where((self.psi >= 0) & (self.psi <= 1), mixed, -math.inf)


@dataclass(frozen=True)
class Hurdle(ZeroInflated):
    @property
    def rest(self) -> Law:
        return Truncated(self.base, 0 * self.psi + 1) if self.is_discrete else self.base

    def logpdf(self, x: Any) -> Any:
        zero = np.where(x == 0, 0.0, -math.inf)
        return self._mixed(zero, np.where(x == 0, -math.inf, self.rest.logpdf(x)))


@dataclass(frozen=True)
class Mixture(Law):
    w: Any
    # One for each weight; or a single one, whose last axis of the batch runs over the weights.
    components: tuple[Law, ...]

    @property
    def name(self) -> str:
        return f"Mixture({', '.join(dict.fromkeys(part.name for part in self.components))})"

    @property
    def ndim(self) -> int:
        return self.components[0].ndim

    @property
    def is_discrete(self) -> bool:
        return all(part.is_discrete for part in self.components)

    def axes_of(self, name: str) -> int:
        return int(name == "w" or len(self.components) == 1)

    def logpdf(self, x: Any) -> Any:
        return self._mixed("logpdf", x)

    def logcdf(self, x: Any) -> Any:
        return self._mixed("logcdf", x)

    def logsf(self, x: Any) -> Any:
        return self._mixed("logsf", x)

    def ends(self) -> tuple[Any, Any]:
        lows, highs = zip(*(part.ends() for part in self.components), strict=True)
        if len(self.components) == 1:
            return np.atleast_1d(lows[0]).min(-1), np.atleast_1d(highs[0]).max(-1)
        return reduce(np.minimum, lows), reduce(np.maximum, highs)

    def _mixed(self, method: str, x: Any) -> Any:
        if len(self.components) == 1:
            terms = getattr(self.components[0], method)(np.expand_dims(x, -self.ndim - 1))
        else:
            terms = np.stack(np.broadcast_arrays(*(getattr(c, method)(x) for c in self.components)), -1)
        valid = np.asarray(self.w >= 0).all(-1) & sums_to_one(self.w)
        return np.where(valid, logsumexp(log(abs(self.w)) + terms), -math.inf)


@dataclass(frozen=True)
class KroneckerNormal(Law):
    mu: Any
    sigma: Any
    covs: tuple[Any, ...]
    ndim = 1
    AXES: ClassVar = {"mu": 1, "covs": 2}

    def logpdf(self, x: Any) -> Any:
        return normal_vector(x, self.mu, reduce(np.kron, self.covs) + self.sigma**2 * np.eye(x.shape[-1]))


@dataclass(frozen=True)
class LKJCholeskyCov(Law):
    """Of the packed Cholesky factor of a covariance, with these standard deviations and LKJ correlations."""

    eta: Any
    sd_dist: Law
    ndim = 1

    def axes_of(self, name: str) -> int:
        return int(name == "sd_dist" and not self.sd_dist.ndim)

    def logpdf(self, x: Any) -> Any:
        size = math.isqrt(2 * x.shape[-1])
        lower = np.zeros((*x.shape[:-1], size, size), x.dtype)
        lower[..., *np.tril_indices(size)] = x
        deviations = sqrt((lower**2).sum(-1))
        factor, own = lower / deviations[..., None], self.sd_dist.logpdf(deviations)
        # A row is its deviation times a point on a half sphere, of which the diagonal is the height.
        heights = np.diagonal(factor, axis1=-2, axis2=-1)
        jacobian = (log(abs(heights)) - np.arange(size) * log(deviations)).sum(-1)
        total = lkj_factor(factor, self.eta) + (own if self.sd_dist.ndim else own.sum(-1)) + jacobian
        return np.where(np.asarray(heights > 0).all(-1) & (self.eta > 0), total, -math.inf)
