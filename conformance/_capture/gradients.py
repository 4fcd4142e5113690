"""The graphs by which a derivative is held to finite differences of what it was taken of."""

from collections.abc import Mapping, Sequence

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.graph.basic import Constant

from conformance._model.graph import Program, Variable
from conformance._pytensor import ops
from conformance._pytensor.pickled import copied
from conformance._pytensor.releases import ancestors, graph_inputs


def gradient_program(cost: Variable, wrt: list[Variable], gradients: list[Variable]) -> Program | None:
    """Of the gradients in inputs. None where finite differences are not what they are meant to be."""
    if not _is_plain(cost):
        return None
    cost, *gradients = copied([cost, *gradients])
    inputs = list(dict.fromkeys([*roots_of([cost, *gradients]), *(v for v in wrt if v.owner is None)]))
    pairs = [(inputs.index(v), gradient) for v, gradient in zip(wrt, gradients, strict=True) if v in inputs]
    return (
        Program(inputs, [g for _, g in pairs], cost=cost, wrt=tuple(n for n, _ in pairs)) if pairs else None
    )


def intermediate_program(cost: Variable, variable: Variable, gradient: Variable) -> Program | None:
    """An intermediate's elements cannot be moved one by one, so its gradient is judged in one direction."""
    axes = range(variable.ndim)
    # Positive, so that errors do not cancel; and symmetric, as the intermediate may have to stay.
    index_sum = sum(
        pt.arange(variable.shape[axis]).dimshuffle([0 if other == axis else "x" for other in axes])
        for axis in axes
    )
    direction = 1 + pt.cos(pt.cast(index_sum, "float64")) / 2
    slope = (gradient * direction).sum(axis=tuple(range(cost.ndim, gradient.ndim)))
    return directional_program(cost, {variable: direction}, slope)


def directional_program(
    value: Variable, directions: Mapping[Variable, Variable], slope: Variable
) -> Program | None:
    """`slope` is how fast `value` changes as each variable moves in its direction, as from `pushforward`."""
    computed_from = set(ancestors([operand for v in directions if v.owner for operand in v.owner.inputs]))
    if not _is_plain(value) or computed_from & directions.keys():
        return None
    if any(variable.dtype != "float64" for variable in (value, *directions)):
        return None
    step = pytensor.shared(np.zeros(()), name=", ".join(v.name for v in directions if v.name) or None)
    (moved,) = copied([value], {v: v + step * direction for v, direction in directions.items()})
    return gradient_program(moved, [step], [slope])


def roots_of(results: Sequence[Variable]) -> list[Variable]:
    return [variable for variable in graph_inputs(list(results)) if not isinstance(variable, Constant)]


def _is_plain(cost: Variable) -> bool:
    return not (ops.is_random([cost]) or ops.names_in([cost]) & ops.NOT_THE_DERIVATIVE)
