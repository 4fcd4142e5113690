"""The cases of one line of the table. Listing them needs neither PyMC nor SciPy's distributions."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from conformance._data.graph import Program
from conformance._data.row import Topic
from conformance._data.status import Quantity
from conformance._pymc.laws import exact
from conformance._pymc.laws.table import Distribution, Parameter, Point, Transformed, at
from conformance._sources.catalog.case import Case
from conformance._sources.catalog.operands import ORDINARY, fixed, generator
from conformance._sources.catalog.samples import EDGES
from conformance._sources.catalog.variants import PLAIN, Variant

Values = dict[str, Any]
Samples = dict[str, Values]

# A free variable on the unconstrained scale: in the bulk, and where early tuning may take it.
_FREE, _FAR = [-1.1, 0.4], [-12.0, 9.0]
_PROBABILITIES = {
    ORDINARY: [0.03, 0.31, 0.62, 0.94],
    "tails": [2e-7, 1e-4, 0.9999, 1 - 3e-7],
    "far_tails": [1e-300, 1e-100, 1e-20, 1e-12],
    "ends": [0.0, 1.0, 0.0, 1.0],
    "outside": [-0.1, 1.5, 0.31, 0.62],
}
# With this many elements in a call, the fewest calls are made.
_ELEMENTS_DRAWN = 48
_SETS_DRAWN_FROM = 3
_GENERATORS = 3
_METHODS = {"batched": "logpdf", "logcdf": "logcdf", "logccdf": "logsf"}


def cases_of(*distributions: Distribution) -> list[Case]:
    return [case for distribution in distributions for case in _cases(distribution)]


def _cases(distribution: Distribution) -> Iterator[Case]:
    densities = _density_samples(distribution)
    yield _case(distribution, "logp", densities)
    if exact.differentiated(distribution):
        # JAX's gradient cannot be masked where there is no density.
        yield _case(distribution, "autodiff", {n: s for n, s in densities.items() if n != "outside"})
    # The others spell a parameter out in parts, or take no batch of it.
    if distribution.parameters and not distribution.make and not distribution.unbatched:
        yield _case(distribution, "batched", _batched_samples(distribution))
    if "logcdf" in distribution.has:
        yield _case(distribution, "logcdf", _logcdf_samples(distribution))
        yield _case(distribution, "logccdf", _logcdf_samples(distribution))
    if "icdf" in distribution.has:
        yield _case(distribution, "icdf", _icdf_samples(distribution))
    if distribution.like or distribution.draw:
        yield _case(
            distribution, "draws", dict(list(_parameter_sets(distribution).items())[:_SETS_DRAWN_FROM])
        )


def _case(distribution: Distribution, quantity: Quantity, samples: Samples) -> Case:
    samples = {
        name: s for name, s in samples.items() if f"{quantity}:{name}" not in distribution.without.split()
    }
    operands = {name: fixed(value) for name, value in samples[ORDINARY].items()}
    if quantity == "draws":
        operands |= {f"rng_{n}": generator() for n in range(_GENERATORS)}
    # With every length declared, as the data of a model are.
    variant = Variant(operands, {}, static=True, derivative="autodiff" if quantity == "autodiff" else None)
    name = re.sub(r"\W+", "_", distribution.name).strip("_")
    return Case(
        name=f"{name}_{'gradient' if quantity == 'autodiff' else quantity}",
        function=_function(distribution, quantity),
        operands=operands,
        variants={"autodiff" if quantity == "autodiff" else PLAIN: variant},
        expect=None,
        determined=None,
        samples={name: values for name, values in samples.items() if name != ORDINARY},
        raises={},
        without=frozenset(EDGES),
        subject=(),
        source=None,
        since=None,
        stable="roughly",
        needs="pymc",
        topic=Topic(distribution.name, quantity),
    )


def _function(distribution: Distribution, quantity: Quantity) -> Callable[..., Program]:
    def program(**inputs: Any) -> Program:
        from conformance._pymc import distribution_graphs as graphs

        def by_name(function: Callable[[Values], Any]) -> Callable[[Sequence[Any]], Any]:
            return lambda values: function(dict(zip(inputs, values, strict=True)))

        def parameters(given: Values) -> Values:
            return {name: given[name] for name in distribution.parameters}

        def density(given: Values) -> list[np.ndarray]:
            return exact.log_density_and_gradient(
                distribution, parameters(given), given["value"], given.get("free")
            )

        if quantity == "logp":
            return replace(graphs.log_density(distribution, inputs), expect=by_name(density))
        if quantity == "autodiff":
            return replace(graphs.autodiff(distribution, inputs), expect=by_name(lambda v: density(v)[1:]))
        if quantity == "draws":
            size = (math.ceil(_ELEMENTS_DRAWN / distribution.ordinary[0].size),)
            sampler = by_name(lambda given: exact.draws(distribution, size, parameters(given)))
            return replace(graphs.draws(distribution, size, inputs), sampler=sampler)
        right = partial(exact.of_law, _METHODS[quantity]) if quantity in _METHODS else exact.icdf
        expect = by_name(lambda given: [right(distribution, parameters(given), given["value"])])
        return replace(graphs.function_of(quantity, distribution, inputs), expect=expect)

    return program


def _density_samples(distribution: Distribution) -> Samples:
    points, free = dict(distribution.samples), None
    if isinstance(distribution.free, Transformed):
        free = distribution.free.ordinary
    elif distribution.free == "interval":
        free = _FREE
        points.setdefault("far_unconstrained", at(unconstrained={"free": _FAR}))

    def sample(point: Point) -> Values:
        raw = {
            name: exact.unconstrained(distribution.parameters[name].scale, value)
            for name, value in distribution.parameters_at(point).items()
        }
        of_free = {} if free is None else {"free": free}
        return raw | {"value": distribution.values_at(point)} | of_free | dict(point.unconstrained)

    return {name: sample(point) for name, point in points.items()}


def _batched_samples(distribution: Distribution) -> Samples:
    """Each observation has parameters of its own, on the natural scale, where they can also be invalid."""

    def spread(parameter: Parameter, n: int) -> Any:
        value = np.array(parameter.value)
        if parameter.scale == "softmax":
            return np.roll(value, n)
        return value if parameter.scale == "data" else value * (1 - n / 16)

    count, parameters = len(distribution.ordinary), distribution.parameters
    ordinary = {name: np.array([spread(p, n) for n in range(count)]) for name, p in parameters.items()}
    ordinary["value"] = distribution.ordinary
    constrained = (name for name, p in parameters.items() if p.scale in ("log", "logit", "softmax"))
    return {ORDINARY: ordinary} | {
        f"negative_{name}": ordinary | {name: -ordinary[name]} for name in constrained
    }


def _logcdf_samples(distribution: Distribution) -> Samples:
    points = {name: point for name, point in distribution.samples.items() if point.values or point.parameters}
    if not distribution.is_discrete:
        points["infinite"] = at(-math.inf, math.inf)
    constrained = [name for name, p in distribution.parameters.items() if p.scale in ("log", "logit")]
    # The forms that PyMC derives from other distributions promise no such check.
    for name in constrained[:1] if distribution.like else ():
        points["invalid_parameter"] = Point((), {name: -np.array(distribution.parameters[name].value)}, {})
    return {
        name: distribution.parameters_at(point)
        | {"value": distribution.values_at(point)[0 if distribution.scalar_logcdf else ...]}
        for name, point in points.items()
    }


def _icdf_samples(distribution: Distribution) -> Samples:
    sets = _parameter_sets(distribution)
    samples = {name: parameters | {"value": _PROBABILITIES[ORDINARY]} for name, parameters in sets.items()}
    # At 0 and 1, a discrete quantile is a convention.
    names = [name for name in _PROBABILITIES if name != "ends" or not distribution.is_discrete]
    return samples | {name: sets[ORDINARY] | {"value": _PROBABILITIES[name]} for name in names}


def _parameter_sets(distribution: Distribution) -> Mapping[str, Values]:
    return {
        name: distribution.parameters_at(point)
        for name, point in distribution.samples.items()
        if name == ORDINARY or point.parameters
    }
