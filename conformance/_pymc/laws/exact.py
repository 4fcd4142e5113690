"""The right answers, from a distribution's textbook formulas in many digits."""

import math
import struct
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import mpmath
import numpy as np

from conformance._pymc.laws.law import Law
from conformance._pymc.laws.numbers import exp, log, rounded, sigmoid, softmax, widened
from conformance._pymc.laws.table import Distribution, Scale, Transformed

# Enough for 1 - p to hold the smallest p that a float can.
_DIGITS = 400
# A quantile needs no more than to tell neighbouring floats apart.
_DIGITS_OF_QUANTILES = 50
_STEP = 2.0**-200
_CALLS_AT_ONCE = 1000

Values = Mapping[str, Any]


def _each(function: Callable[[Any], Any], values: Any) -> Any:
    return np.frompyfunc(function, 1, 1)(values)


_CONSTRAINED: dict[Scale, Callable[[Any], Any]] = {
    "log": exp,
    "logit": sigmoid,
    "softmax": softmax,
    "ordered": lambda x: np.cumsum([x[0], *map(mpmath.exp, x[1:])]),
}
_UNCONSTRAINED: dict[Scale, Callable[[Any], Any]] = {
    **dict.fromkeys(("log", "softmax"), lambda x: _each(mpmath.log, x)),
    "logit": lambda x: mpmath.log(x / (1 - x)),
    "ordered": lambda x: [x[0], *(mpmath.log(b - a) for a, b in pairwise(x))],
}


def unconstrained(scale: Scale, value: Any) -> np.ndarray:
    """By mpmath, so that it is the same on every machine."""
    return (
        np.asarray(_UNCONSTRAINED[scale](value), "float64") if scale in _UNCONSTRAINED else np.asarray(value)
    )


def log_density_and_gradient(
    distribution: Distribution, raw: Values, value: Any, free: Any = None
) -> list[np.ndarray]:
    """The term of each observation, then the gradient in each float input. It is 0 where a term is -inf."""

    def law(inputs: Values) -> Law:
        scales = ((name, parameter.scale) for name, parameter in distribution.parameters.items())
        given = {name: _CONSTRAINED.get(scale, np.asarray)(inputs[name]) for name, scale in scales}
        return distribution.law_at(**{name: np.asarray(x)[()] for name, x in given.items()})

    def terms(inputs: Values) -> Any:
        return law(inputs).logpdf(inputs["value"]) - distribution.left_out

    def total(inputs: Values) -> Any:
        of_free = 0 if free is None else _free_log_density(distribution, inputs["free"], law(inputs))
        return np.asarray(terms(inputs).sum() + of_free)[()]

    with mpmath.workdps(_DIGITS), np.errstate(all="ignore"):
        inputs = {
            name: widened(x) for name, x in {**raw, "value": value, "free": free}.items() if x is not None
        }
        observed = terms(inputs)
        gradients = [
            _gradient(total, inputs, name)
            if all(map(mpmath.isfinite, observed))
            else np.zeros_like(inputs[name])
            for name in differentiated(distribution)
        ]
        return [rounded(result) for result in (observed, *gradients)]


def differentiated(distribution: Distribution) -> list[str]:
    names = [name for name, parameter in distribution.parameters.items() if parameter.scale != "data"]
    return names + (["value" if distribution.free == "value" else "free"] if distribution.free else [])


def _gradient(total: Callable[[Values], Any], inputs: Values, name: str) -> np.ndarray:
    def moved(index: tuple[int, ...], step: float) -> Any:
        point = np.array(inputs[name], object)
        point[index] += step
        return total({**inputs, name: point[()]})

    slopes = np.empty(np.shape(inputs[name]), object)
    for index in np.ndindex(slopes.shape):
        slopes[index] = (moved(index, _STEP) - moved(index, -_STEP)) / (2 * _STEP)
    return slopes


def _free_log_density(distribution: Distribution, free: Any, law: Law) -> Any:
    if isinstance(distribution.free, Transformed):
        return distribution.free.logp(free, law)
    # Where PyMC's default transform puts it, and the slope of that map.
    low, high = law.ends()
    if high == math.inf:
        return (law.logpdf(low + exp(free)) + free).sum()
    slope = (high - low) * sigmoid(free) * sigmoid(-free)
    return (law.logpdf(low + (high - low) * sigmoid(free)) + log(slope)).sum()


def of_law(method: str, distribution: Distribution, parameters: Values, value: Any) -> np.ndarray:
    """Its `logpdf`, `logcdf` or `logsf`."""
    with mpmath.workdps(_DIGITS), np.errstate(all="ignore"):
        law = distribution.law_at(**{name: widened(x) for name, x in parameters.items()})
        return rounded(getattr(law, method)(widened(value))) - distribution.left_out * (method == "logpdf")


def icdf(distribution: Distribution, parameters: Values, value: Any) -> np.ndarray:
    """The least value whose cdf reaches each probability, by bisection."""
    with mpmath.workdps(_DIGITS_OF_QUANTILES):
        law = distribution.law_at(**{name: widened(x) for name, x in parameters.items()})
        low, high = map(float, law.ends())

        def quantile(q: float) -> float:
            if not 0 < q < 1:
                return {0.0: low, 1.0: high}.get(q, math.nan)
            return _least(lambda x: bool(law.logcdf(widened(x)) >= mpmath.log(q)))

        return rounded(_each(quantile, np.asarray(value).astype(object)))


def _least(reaches: Callable[[float], bool]) -> float:
    low, high = -1.0, 1.0
    while reaches(low):
        low *= 2
    while not reaches(high):
        high *= 2
    below, above = _rank(low), _rank(high)
    while above - below > 1:
        middle = (below + above) // 2
        below, above = (below, middle) if reaches(_float(middle)) else (middle, above)
    return _float(above)


def _rank(x: float) -> int:
    """Floats in order, numbered."""
    return int(math.copysign(1, x)) * struct.unpack("q", struct.pack("d", abs(x)))[0]


def _float(rank: int) -> float:
    return math.copysign(struct.unpack("d", struct.pack("q", abs(rank)))[0], rank)


def draws(distribution: Distribution, size: Sequence[int], parameters: Values) -> Iterator[list[Any]]:
    """By SciPy: the results of one call after another."""
    rng, given = np.random.default_rng(0), {name: np.asarray(x)[()] for name, x in parameters.items()}
    while True:
        for one in distribution.draws(rng, (_CALLS_AT_ONCE, *size), **given):
            yield [one]
