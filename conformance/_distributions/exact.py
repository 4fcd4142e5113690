"""The right answers, from a distribution's textbook formulas in many digits."""

import math
import struct
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import mpmath
import numpy as np

from conformance._distributions.table import Distribution, Scale, Support, Transformed

# Enough for 1 - p to hold the smallest p that a float can.
_DIGITS = 400
# A quantile needs no more than to tell neighbouring floats apart.
_DIGITS_OF_QUANTILES = 50
_STEP = 2.0**-200
_CALLS_AT_ONCE = 1000

Values = Mapping[str, Any]


def _each(function: Callable[[Any], Any], values: Any) -> Any:
    return np.frompyfunc(function, 1, 1)(values)


def sigmoid(x: Any) -> Any:
    return 1 / (1 + mpmath.exp(-x))


def softmax(x: Any) -> Any:
    return (exps := _each(mpmath.exp, x)) / exps.sum()


_CONSTRAINED: dict[Scale, Callable[[Any], Any]] = {
    "log": lambda x: _each(mpmath.exp, x),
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


def _widened(value: Any) -> Any:
    array = np.asarray(value)
    return _each(mpmath.mpf if array.dtype.kind == "f" else int, array.astype(object))


def _rounded(numbers: Any) -> np.ndarray:
    return np.asarray(_each(float, np.asarray(numbers, object)), "float64")


def log_density_and_gradient(
    distribution: Distribution, raw: Values, value: Any, free: Any = None
) -> list[np.ndarray]:
    """The term of each observation, then the gradient in each float input. It is 0 where a term is -inf."""

    def parameters(inputs: Values) -> dict[str, Any]:
        return {
            name: _CONSTRAINED.get(parameter.scale, lambda x: x)(inputs[name])
            for name, parameter in distribution.parameters.items()
        }

    def terms(inputs: Values) -> list[Any]:
        given = parameters(inputs)
        return [distribution.log_density(x, **given) for x in inputs["value"]]

    def total(inputs: Values) -> Any:
        of_free = 0 if free is None else _free_log_density(distribution, inputs["free"], parameters(inputs))
        return mpmath.fsum(terms(inputs)) + of_free

    with mpmath.workdps(_DIGITS):
        inputs = {
            name: _widened(x) for name, x in {**raw, "value": value, "free": free}.items() if x is not None
        }
        observed = terms(inputs)
        gradients = [
            _gradient(total, inputs, name)
            if all(map(mpmath.isfinite, observed))
            else np.zeros_like(inputs[name])
            for name in differentiated(distribution)
        ]
        return [_rounded(result) for result in (observed, *gradients)]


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


def _free_log_density(distribution: Distribution, free: Any, parameters: Values) -> Any:
    if isinstance(distribution.free, Transformed):
        return distribution.free.logp(free, **parameters)
    assert distribution.support is not None
    pairs = (_within(distribution.support, parameters, x) for x in free)
    return mpmath.fsum(distribution.logp(x, **parameters) + mpmath.log(slope) for x, slope in pairs)


def _within(support: Support, parameters: Values, x: Any) -> tuple[Any, Any]:
    """Where PyMC's default transform puts `x`, and the slope of that map."""
    low, high = support.ends(parameters)
    if support.high == math.inf:
        return low + mpmath.exp(x), mpmath.exp(x)
    return low + (high - low) * sigmoid(x), (high - low) * sigmoid(x) * sigmoid(-x)


def logcdf(distribution: Distribution, parameters: Values, value: Any) -> np.ndarray:
    """Invalid parameters give -inf, as they do in a function that PyMC compiles."""
    if any(
        p.scale in ("log", "logit") and np.any(parameters[n] < 0) for n, p in distribution.parameters.items()
    ):
        return np.full(np.shape(value), -np.inf)
    with mpmath.workdps(_DIGITS):
        given = {name: _widened(x) for name, x in parameters.items()}
        return _rounded(_each(lambda x: mpmath.log(distribution.up_to(x, **given)), _widened(value)))


def icdf(distribution: Distribution, parameters: Values, value: Any) -> np.ndarray:
    """The least value whose cdf reaches each probability, by bisection."""
    assert distribution.support is not None
    with mpmath.workdps(_DIGITS_OF_QUANTILES):
        given = {name: _widened(x) for name, x in parameters.items()}
        low, high = map(float, distribution.support.ends(given))

        def quantile(q: float) -> float:
            def reaches(x: float) -> bool:
                return bool(
                    distribution.up_to(math.floor(x) if distribution.is_discrete else mpmath.mpf(x), **given)
                    >= q
                )

            if not 0 < q < 1:
                return {0.0: low, 1.0: high}.get(q, math.nan)
            return _least(reaches)

        return _rounded(_each(quantile, np.asarray(value).astype(object)))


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
