"""Lines of the catalog's table that are made of another, such as its truncated or its hurdle form."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from conformance._pymc.laws.composed import Censored, Truncated
from conformance._pymc.laws.table import Distribution, Point, chance, data


def _draws_between(base: Distribution, rng: Any, size: Any, lower: Any, upper: Any, parameters: Any) -> Any:
    assert base.like is not None
    whole = base.like(**parameters)
    if not base.is_discrete:
        return whole.isf(rng.uniform(whole.sf(upper), whole.sf(lower), size))
    # SciPy finds the quantiles of a count one by one.
    values = np.arange(lower, min(upper, whole.isf(1e-12 * whole.sf(lower - 1))) + 1).astype("int64")
    return rng.choice(values, size, p=(chances := whole.pmf(values)) / chances.sum())


def _bounded(
    form: type[Truncated | Censored],
    draw: Callable[..., Any],
    base: Distribution,
    name: str,
    samples: Mapping[str, Point],
    lower: Any,
    upper: Any,
    **rest: Any,
) -> Distribution:
    def make(pymc: Any, shape: Any, lower: Any, upper: Any, **parameters: Any) -> Any:
        return getattr(pymc, form.__name__).dist(
            base.variable(pymc, (), **parameters), lower, upper, shape=shape
        )

    def law(lower: Any, upper: Any, **parameters: Any) -> Any:
        return form(base.law_at(**parameters), lower, upper)

    parameters = {**base.parameters, "lower": data(lower), "upper": data(upper)}
    made: dict[str, Any] = {"law": law, "draw": draw, "make": make}
    return Distribution(name, parameters, samples, **made | rest)


def truncated(base: Distribution, name: str, samples: Mapping[str, Point], **rest: Any) -> Distribution:
    def draw(rng: Any, size: Any, lower: Any, upper: Any, **parameters: Any) -> Any:
        return _draws_between(base, rng, size, lower, upper, parameters)

    return _bounded(Truncated, rest.pop("draw", draw), base, name, samples, free="interval", **rest)


def censored(base: Distribution, name: str, samples: Mapping[str, Point], **rest: Any) -> Distribution:
    def draw(rng: Any, size: Any, lower: Any, upper: Any, **parameters: Any) -> Any:
        return np.clip(base.draws(rng, size, **parameters), lower, upper)

    return _bounded(Censored, draw, base, name, samples, **rest)


def zero_inflated(base: Distribution, samples: Mapping[str, Point], **rest: Any) -> Distribution:
    def draw(rng: Any, size: Any, psi: Any, **parameters: Any) -> Any:
        return base.draws(rng, size, **parameters) * (rng.uniform(size=size) < psi)

    parameters = {"psi": chance(0.7), **base.parameters}
    return Distribution(f"ZeroInflated{base.name}", parameters, samples, draw=draw, **rest)


def hurdle(base: Distribution, samples: Mapping[str, Point]) -> Distribution:
    def draw(rng: Any, size: Any, psi: Any, **parameters: Any) -> Any:
        rest = _draws_between(base, rng, size, int(base.is_discrete), math.inf, parameters)
        return rest * (rng.uniform(size=size) < psi)

    return Distribution(f"Hurdle{base.name}", {"psi": chance(0.7), **base.parameters}, samples, draw=draw)
