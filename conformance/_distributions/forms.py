"""Distributions that are made of another: truncated, censored, zero-inflated and hurdle forms."""

import math
from collections.abc import Mapping
from typing import Any

import mpmath
import numpy as np

from conformance._distributions.table import FROM_ZERO, Distribution, Point, Support, chance, data


def _bounds(base: Distribution, lower: Any, upper: Any) -> tuple[dict[str, Any], Support]:
    """A bound is an input, or absent."""
    assert base.support is not None
    given = {name: data(bound) for name, bound in (("lower", lower), ("upper", upper)) if bound is not None}
    low, high = base.support.low, base.support.high
    return given, Support(low if lower is None else "lower", high if upper is None else "upper")


def _mass(base: Distribution, lower: Any, upper: Any, parameters: Mapping[str, Any]) -> Any:
    """From `lower` to `upper`, both included; taken from the nearer tail."""
    start = lower - base.is_discrete
    if (below := base.up_to(start, **parameters)) < 0.5:
        return base.up_to(upper, **parameters) - below
    return base.above(start, **parameters) - base.above(upper, **parameters)


def _draws_between(base: Distribution, rng: Any, size: Any, lower: Any, upper: Any, parameters: Any) -> Any:
    assert base.like is not None
    whole = base.like(**parameters)
    if not base.is_discrete:
        return whole.isf(rng.uniform(whole.sf(upper), whole.sf(lower), size))
    # SciPy finds the quantiles of a count one by one.
    values = np.arange(lower, min(upper, whole.isf(1e-12 * whole.sf(lower - 1))) + 1).astype("int64")
    return rng.choice(values, size, p=(chances := whole.pmf(values)) / chances.sum())


def truncated(
    base: Distribution,
    name: str,
    samples: Mapping[str, Point],
    lower: Any = None,
    upper: Any = None,
    **rest: Any,
) -> Distribution:
    bounds, support = _bounds(base, lower, upper)

    def logp(x: Any, lower: Any = -math.inf, upper: Any = math.inf, **parameters: Any) -> Any:
        return base.log_density(x, **parameters) - mpmath.log(_mass(base, lower, upper, parameters))

    def cdf(x: Any, lower: Any = -math.inf, upper: Any = math.inf, **parameters: Any) -> Any:
        return _mass(base, lower, x, parameters) / _mass(base, lower, upper, parameters)

    def draw(rng: Any, size: Any, lower: Any = -math.inf, upper: Any = math.inf, **parameters: Any) -> Any:
        return _draws_between(base, rng, size, lower, upper, parameters)

    def make(pymc: Any, shape: Any, lower: Any = None, upper: Any = None, **parameters: Any) -> Any:
        return pymc.Truncated.dist(base.variable(pymc, (), **parameters), lower, upper, shape=shape)

    free = None if base.is_discrete else "interval"
    made: dict[str, Any] = {"cdf": cdf, "draw": draw, "make": make, "free": free}
    return Distribution(name, {**base.parameters, **bounds}, logp, samples, support, **made | rest)


def censored(
    base: Distribution,
    name: str,
    samples: Mapping[str, Point],
    lower: Any = None,
    upper: Any = None,
    **rest: Any,
) -> Distribution:
    bounds, support = _bounds(base, lower, upper)

    def logp(x: Any, lower: Any = -math.inf, upper: Any = math.inf, **parameters: Any) -> Any:
        if x == lower:
            return mpmath.log(base.up_to(x, **parameters))
        if x == upper:
            return mpmath.log(base.above(x - base.is_discrete, **parameters))
        return base.log_density(x, **parameters)

    def cdf(x: Any, lower: Any = None, upper: Any = None, **parameters: Any) -> Any:
        return base.up_to(x, **parameters)

    def draw(rng: Any, size: Any, lower: Any = None, upper: Any = None, **parameters: Any) -> Any:
        return np.clip(base.draws(rng, size, **parameters), lower, upper)

    def make(pymc: Any, shape: Any, lower: Any = None, upper: Any = None, **parameters: Any) -> Any:
        return pymc.Censored.dist(base.variable(pymc, (), **parameters), lower, upper, shape=shape)

    made: dict[str, Any] = {"cdf": cdf, "draw": draw, "make": make}
    return Distribution(name, {**base.parameters, **bounds}, logp, samples, support, **made | rest)


def zero_inflated(base: Distribution, samples: Mapping[str, Point], **rest: Any) -> Distribution:
    def logp(x: Any, psi: Any, **parameters: Any) -> Any:
        return mpmath.log((1 - psi) * (x == 0) + psi * mpmath.exp(base.log_density(x, **parameters)))

    def draw(rng: Any, size: Any, psi: Any, **parameters: Any) -> Any:
        return base.draws(rng, size, **parameters) * (rng.uniform(size=size) < psi)

    parameters = {"psi": chance(0.7), **base.parameters}
    return Distribution(
        f"ZeroInflated{base.name}", parameters, logp, samples, base.support, draw=draw, **rest
    )


def hurdle(base: Distribution, samples: Mapping[str, Point]) -> Distribution:
    def logp(x: Any, psi: Any, **parameters: Any) -> Any:
        if x == 0:
            return mpmath.log(1 - psi)
        return mpmath.log(psi / base.above(0, **parameters)) + base.log_density(x, **parameters)

    def draw(rng: Any, size: Any, psi: Any, **parameters: Any) -> Any:
        return _draws_between(base, rng, size, int(base.is_discrete), math.inf, parameters) * (
            rng.uniform(size=size) < psi
        )

    parameters = {"psi": chance(0.7), **base.parameters}
    return Distribution(f"Hurdle{base.name}", parameters, logp, samples, FROM_ZERO, draw=draw)
