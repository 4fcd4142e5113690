"""A distribution's graphs, built as PyMC builds them for a sampler or a user."""

from collections.abc import Callable, Mapping
from typing import Any

import pymc
import pytensor
import pytensor.tensor as pt
from pymc.pytensorf import collect_default_updates, rewrite_pregrad
from pytensor.graph.replace import graph_replace

from conformance._data.graph import Program, Variable
from conformance._execution.graphs.ops import is_generator
from conformance._execution.graphs.pickled import copied
from conformance._execution.graphs.releases import graph_inputs
from conformance._pymc.laws.exact import differentiated
from conformance._pymc.laws.table import Distribution, Scale
from conformance._pymc.models import parameter_checks

Inputs = Mapping[str, Variable]

_CONSTRAINED: dict[Scale, Callable[[Variable], Variable]] = {
    "log": pt.exp,
    "logit": pt.sigmoid,
    "softmax": lambda x: pt.special.softmax(x, axis=-1),
    "ordered": pymc.distributions.transforms.ordered.backward,
}


def _as_pymc_compiles() -> tuple[str, ...]:
    return (*parameter_checks(pymc.Model(model=None)), "random_make_inplace")


def _terms_and_cost(distribution: Distribution, inputs: Inputs) -> tuple[Variable, Variable]:
    """A model with the observations, and with a free variable of the same distribution."""
    parameters = {
        name: _CONSTRAINED.get(parameter.scale, lambda x: x)(inputs[name])
        for name, parameter in distribution.parameters.items()
    }
    model, shape = pymc.Model(model=None), distribution.ordinary.shape
    if distribution.unbatched:
        inputs = {**inputs, "value": inputs["value"][0]}
    observed = distribution.variable(pymc, inputs["value"].type.shape, **parameters)
    model.register_rv(observed, "value", default_transform=None)
    if "free" in inputs:
        own = inputs["free"].type.shape if distribution.free == "interval" else shape[1:]
        model.register_rv(distribution.variable(pymc, own, **parameters), "free")
    values = {model.rvs_to_values[rv]: inputs[rv.name] for rv in model.free_RVs}
    terms = graph_replace(model.logp(sum=False), values)
    return pt.atleast_1d(terms[0]), pt.sum([term.sum() for term in terms])


def log_density(distribution: Distribution, inputs: Inputs) -> Program:
    """As NUTS has it: rewritten before the gradient is taken."""
    terms, cost = rewrite_pregrad(list(_terms_and_cost(distribution, inputs)))
    names = differentiated(distribution)
    gradients = pytensor.grad(cost, [inputs[name] for name in names], disconnected_inputs="ignore")
    # No sampler uses the gradient at a point without density.
    outputs = [terms, *(pt.switch(pt.isinf(terms.sum()), 0, gradient) for gradient in gradients)]
    for output, name in zip(outputs, ["logp", *(f"gradient in {name}" for name in names)], strict=True):
        output.name = name
    return Program(
        list(inputs.values()), outputs, including=_as_pymc_compiles(), links=_links(distribution, inputs)
    )


def _links(distribution: Distribution, inputs: Inputs) -> dict[int, Any]:
    scales = {name: parameter.scale for name, parameter in distribution.parameters.items()}
    return {n: scales[name] for n, name in enumerate(inputs) if scales.get(name) in _CONSTRAINED}


def autodiff(distribution: Distribution, inputs: Inputs) -> Program:
    """As numpyro and blackjax have it: JAX differentiates the log-density."""
    _, cost = _terms_and_cost(distribution, inputs)
    names = differentiated(distribution)
    stable = rewrite_pregrad(copied([cost])[0])
    gradients = pytensor.grad(stable, [inputs[name] for name in names], disconnected_inputs="ignore")
    for gradient, name in zip(gradients, names, strict=True):
        gradient.name = f"gradient in {name}"
    wrt = tuple(map(list(inputs).index, names))
    return Program(
        list(inputs.values()),
        gradients,
        cost=cost,
        wrt=wrt,
        by_autodiff=True,
        links=_links(distribution, inputs),
    )


def function_of(name: str, distribution: Distribution, inputs: Inputs) -> Program:
    """`pymc.logcdf`, `logccdf` or `icdf`; or `logp` with a batch of parameters."""
    shape, name = (distribution.ordinary.shape, "logp") if name == "batched" else ((), name)
    variable = distribution.variable(pymc, shape, **{name: inputs[name] for name in distribution.parameters})
    output = getattr(pymc, name)(variable, inputs["value"])
    return Program(list(inputs.values()), [output], including=_as_pymc_compiles())


def draws(distribution: Distribution, size: tuple[int, ...], inputs: Inputs) -> Program:
    parameters = {name: inputs[name] for name in distribution.parameters}
    variable = distribution.variable(pymc, (*size, *distribution.ordinary.shape[1:]), **parameters)
    # PyMC makes generators of its own, one for each part of a mixture. The sample's take their places.
    own, given = filter(is_generator, graph_inputs([variable])), list(filter(is_generator, inputs.values()))
    variable = graph_replace(variable, dict(zip(own, given, strict=False)))
    updates = list(collect_default_updates([variable]).items())
    return Program(list(inputs.values()), [variable], updates, including=_as_pymc_compiles())
