"""The graphs by which a derivative is held to finite differences of what it was taken of."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.gradient import disconnected_grad
from pytensor.graph.basic import Apply
from pytensor.graph.op import Op
from pytensor.scan.op import Scan
from pytensor.tensor.random.type import RandomType

from conformance._data.graph import Program, Variable
from conformance._execution.graphs import ops
from conformance._execution.graphs.ops import roots_of
from conformance._execution.graphs.pickled import copied
from conformance._execution.graphs.releases import ancestors, toposort
from conformance._execution.graphs.unrewritten import run_in_python


class CostCopy:
    """A copy of a cost and of its gradients, safe from rewrites, in which each draw comes from a fixed seed.

    A loop that draws is left as it is, since its gradient draws again in a loop of its own.
    """

    def __init__(self, cost: Variable) -> None:
        self.original, self._seeds = cost, count()
        self._copies: dict[Variable, Variable] = {}
        (self.cost,) = self.of([cost])

    def of(self, results: list[Variable]) -> list[Variable]:
        copies = self._copies
        for node in toposort(results, blockers=list(copies)):
            operands = [copies.get(v, v) for v in node.inputs]
            if any(map(ops.is_generator, node.inputs)) and not isinstance(node.op, Scan):
                draws = FixedDraw(node, next(self._seeds)).make_node(
                    *(v for v in operands if not ops.is_generator(v))
                )
                copies |= zip(
                    (v for v in node.outputs if not ops.is_generator(v)), draws.outputs, strict=True
                )
            else:
                copies |= zip(node.outputs, node.clone_with_new_inputs(operands).outputs, strict=True)
        return [copies.get(variable, variable) for variable in results]


def joined(programs: Sequence[Program]) -> Program:
    """Gradients of one cost as one graph. PyMC takes that of each variable by a call of its own."""
    inputs = list(dict.fromkeys(variable for program in programs for variable in program.inputs))
    positions = {variable: n for n, variable in enumerate(inputs)}
    wrt = tuple(positions[program.inputs[n]] for program in programs for n in program.wrt)
    return Program(
        inputs, [output for program in programs for output in program.outputs], cost=programs[0].cost, wrt=wrt
    )


def gradient_program(copy: CostCopy, wrt: list[Variable], gradients: list[Variable]) -> Program | str | None:
    """Of the gradients in inputs, or why they cannot be judged. None if there are none."""
    cost, gradients = copy.cost, copy.of(gradients)
    if ops.is_random([cost, *gradients]):
        return "its cost draws random numbers inside a loop"
    inputs = list(dict.fromkeys([*roots_of([cost, *gradients]), *(v for v in wrt if v.owner is None)]))
    pairs = [(inputs.index(v), gradient) for v, gradient in zip(wrt, gradients, strict=True) if v in inputs]
    return (
        Program(inputs, [g for _, g in pairs], cost=cost, wrt=tuple(n for n, _ in pairs)) if pairs else None
    )


def effective_cost(
    cost: Variable | None, known: Mapping[Variable, Variable], constant: Iterable[Variable]
) -> Variable:
    """The cost of which `grad` takes the gradient, given `known_grads` and `consider_constant`."""
    held = {v: disconnected_grad(v) for v in constant if v.owner}
    terms = [] if cost is None else copied([cost], held | {v: disconnected_grad(v) for v in known})
    for variable, gradient in known.items():
        others = {v: disconnected_grad(v) for v in known if v is not variable}
        terms.append((copied([variable], held | others)[0] * disconnected_grad(gradient)).sum())
    return sum(terms[1:], terms[0])


def intermediate_program(cost: Variable, variable: Variable, gradient: Variable) -> Program | str | None:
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
) -> Program | str | None:
    """`slope` is how fast `value` changes as each variable moves in its direction, as from `pushforward`."""
    computed_from = set(ancestors([operand for v in directions if v.owner for operand in v.owner.inputs]))
    if computed_from & directions.keys():
        return "it is taken in variables that are computed from one another"
    step = pytensor.shared(np.zeros(()), name=", ".join(v.name for v in directions if v.name) or None)
    (moved,) = copied(
        [value], {v: (v + step * direction).astype(v.dtype) for v, direction in directions.items()}
    )
    return gradient_program(CostCopy(moved), [step], [slope])


class FixedDraw(Op):
    """The draw of a random Op from one seed, so that a cost and its gradient see the same noise."""

    __props__ = ("op", "seed")

    def __init__(self, node: Any, seed: int) -> None:
        self.op, self.seed = node.op, seed
        self._types = [[v.type for v in side] for side in (node.inputs, node.outputs)]

    def make_node(self, *operands: Variable) -> Apply:
        return Apply(self, list(operands), [t() for t in self._types[1] if not isinstance(t, RandomType)])

    def perform(self, node: Any, operands: list[Any], cells: list[list[Any]]) -> None:
        given, inner = iter(operands), Apply(self.op, *([t() for t in side] for side in self._types))
        values = [
            np.random.default_rng([self.seed, n]) if ops.is_generator(v) else next(given)
            for n, v in enumerate(inner.inputs)
        ]
        results = zip(inner.outputs, run_in_python(inner, values), strict=True)
        for cell, result in zip(cells, (r for v, r in results if not ops.is_generator(v)), strict=True):
            cell[0] = result
