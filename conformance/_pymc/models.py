"""Graphs of a PyMC model, and the model's own words for its variables. PyMC itself is optional."""

import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import pytensor
import pytensor.tensor as pt
from pytensor.compile.mode import Mode
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.graph.replace import clone_replace

from conformance._data.graph import Program, Variable
from conformance._execution.graphs.ops import is_generator, nodes_of
from conformance._execution.graphs.pickled import copied
from conformance._execution.graphs.releases import graph_inputs


def current() -> Any:
    """The model of the enclosing `with` block, if there is one."""
    pymc = sys.modules.get("pymc")
    return pymc.Model.get_context(error_if_none=False) if pymc and hasattr(pymc, "Model") else None


def names_of(variables: Sequence[Variable], model: Any) -> tuple[str | None, ...]:
    """Such as `y ~ Normal`, for a random variable of the model or for its value."""
    if model is None:
        return tuple(variable.name for variable in variables)
    free = set(model.free_RVs)
    known = {
        **model.named_vars,
        **{value.name: rv for value, rv in model.values_to_rvs.items() if rv in free},
    }
    return tuple(_described(known[v.name], model) if v.name in known else None for v in variables)


def _described(variable: Variable, model: Any) -> str:
    if variable not in model.basic_RVs:
        return f"{variable.name} (a Potential)" if variable in model.potentials else str(variable.name)
    op = variable.owner.op
    name = getattr(op, "_print_name", ("",))[0]
    return f"{variable.name} ~ {re.sub('RV$', '', type(op).__name__) if name in ('', 'Unknown') else name}"


def data_of(model: Any) -> dict[Variable, Any]:
    """The present value of each shared variable. `set_data` replaces an array, so none is copied."""
    roots = graph_inputs([*model.basic_RVs, *model.potentials, *model.rvs_to_values.values()])
    return {v: v.container.storage[0] for v in roots if isinstance(v, SharedVariable) and not is_generator(v)}


@contextmanager
def holding(data: Mapping[Variable, Any]) -> Iterator[None]:
    """Other values in these shared variables, for a while."""
    cells = [variable.container.storage for variable in data]
    before = [cell[0] for cell in cells]
    try:
        for cell, (variable, value) in zip(cells, data.items(), strict=True):
            cell[0] = variable.type.filter(value, allow_downcast=True)
        yield
    finally:
        for cell, value in zip(cells, before, strict=True):
            cell[0] = value


def state_of(model: Any) -> tuple[Any, ...]:
    """It changes when the model gains a variable."""
    return model, (*model.basic_RVs, *model.potentials, *model.value_vars)


def separate_terms(model: Any) -> list[Variable]:
    """The log-density of each variable and potential, element by element."""
    return _separate_terms(*state_of(model))


@lru_cache(maxsize=1)
def _separate_terms(model: Any, _: object) -> list[Variable]:
    return model.logp([*model.basic_RVs, *model.potentials], sum=False)


def with_one_minibatch(results: Sequence[Variable]) -> list[Variable]:
    """The next minibatch in the place of a random one. No generator moves."""
    batches = [
        variable
        for node in nodes_of(results)
        if type(node.op).__name__ == "MinibatchOp"
        for variable in node.outputs
        if not is_generator(variable)
    ]
    if not batches:
        return list(results)
    values = pytensor.function([], copied(batches), mode=Mode("py", "fast_compile"))()
    constants = (
        v.type.filter_variable(pt.constant(x), allow_convert=True)
        for v, x in zip(batches, values, strict=True)
    )
    return copied(results, dict(zip(batches, constants, strict=True)))


def terms_of(model: Any) -> tuple[list[Variable], tuple[str | None, ...]]:
    """The log-density of each variable and potential, with their names."""
    variables = [*model.basic_RVs, *model.potentials]
    terms = [pt.sum(getattr(term, "values", term)) for term in separate_terms(model)]
    return with_one_minibatch(terms), names_of(variables, model)


def parameter_checks(model: Any) -> tuple[str, ...]:
    """The rewrite that `pymc.compile` asks for."""
    return ("local_check_parameter_to_ninf_switch" if model.check_bounds else "local_remove_check_parameter",)


def log_density_program(model: Any) -> Program:
    """With its gradient as ADVI takes it: without the rewrites that come first in NUTS."""
    (density,), wrt = with_one_minibatch([model.logp()]), model.continuous_value_vars
    outputs = [density, *pytensor.grad(density, wrt, disconnected_inputs="ignore")]
    shared = [variable for variable in graph_inputs(outputs) if isinstance(variable, SharedVariable)]
    return Program([*model.value_vars, *shared], outputs, including=parameter_checks(model))


def autodiff_program(inputs: Sequence[Variable], cost: Variable) -> Program:
    """The gradient that a JAX sampler takes for itself. PyTensor's own is what the other backends give."""
    from pymc.pytensorf import rewrite_pregrad

    shared = [variable for variable in graph_inputs([cost]) if isinstance(variable, SharedVariable)]
    cost = clone_replace(cost, {variable: pt.constant(variable.get_value()) for variable in shared})
    wrt = tuple(n for n, variable in enumerate(inputs) if variable.dtype.startswith("float"))
    stable = rewrite_pregrad(copied([cost])[0])
    gradients = pytensor.grad(stable, [inputs[n] for n in wrt], disconnected_inputs="ignore")
    return Program(list(inputs), gradients, cost=cost, wrt=wrt, by_autodiff=True)


def predictive_draws(model: Any) -> list[Variable]:
    """The observed variables, given the values of the free ones."""
    draws = []
    for variable in model.observed_RVs:
        operands = model.replace_rvs_by_values(variable.owner.inputs)
        draws.append(variable.owner.op.make_node(*operands).outputs[variable.index])
        draws[-1].name = variable.name
    return with_one_minibatch(draws)
