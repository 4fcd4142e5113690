"""Runs a small graph many times in Python, at a fraction of the cost of compiling a function."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pytensor.graph.basic import Constant

from conformance._data.graph import Variable
from conformance._execution.graphs.ops import core_of
from conformance._execution.graphs.releases import python_thunk
from conformance._sources.varying.premises import premises_of
from conformance._sources.varying.specimen import Values

_LARGEST_SIZE = 20_000


class FalsePremise(Exception):
    """An Op got values that it is not meant for."""


@dataclass
class Run:
    # Of the variables that it got to.
    values: dict[Variable, Any]
    # The position of the node at which it stopped, and why.
    stop: int
    error: Exception | None = None


class Evaluator:
    def __init__(self, nodes: Sequence[Any], roots: Sequence[Variable], with_premises: bool = True) -> None:
        """`nodes` are in an order in which they can run. May raise, if one has no Python code."""
        variables = [*roots, *(v for node in nodes for v in (*node.inputs, *node.outputs))]
        self._constants = {v: v.data for v in variables if isinstance(v, Constant)}
        self._storage: dict[Variable, list[Any]] = {v: [None] for v in variables}
        self._computed = {v: [True] for v in variables}
        self._steps = [
            (node, python_thunk(node, self._storage, self._computed), premises_of(node) * with_premises)
            for node in nodes
        ]
        self._works_in_place = any(node.op.destroy_map for node in nodes)
        self.allocates = any(_allocates(node) for node in nodes)

    def run(self, given: Values, unwritten: int = 0) -> Run:
        """Memory that nothing writes to holds `unwritten`."""
        values = self._constants.copy()
        values |= {v: copy.deepcopy(value) for v, value in given.items()} if self._works_in_place else given
        for position, (node, thunk, premises) in enumerate(self._steps):
            try:
                self._step(node, thunk, premises, values)
            except Exception as error:
                return Run(values, position, error)
            if self.allocates and _allocates(node):
                values[node.outputs[0]][...] = unwritten
        return Run(values, len(self._steps))

    def _step(self, node: Any, thunk: Any, premises: Sequence[Any], values: dict[Variable, Any]) -> None:
        operands = [values[v] for v in node.inputs]
        for variable, operand in zip(node.inputs, operands, strict=True):
            self._storage[variable][0] = operand
        for variable in node.outputs:
            self._storage[variable][0] = None
        if not all(holds(operands) for holds in premises):
            raise FalsePremise
        thunk()
        for variable in node.outputs:
            values[variable] = _as_declared(variable, self._storage[variable][0])


def _allocates(node: Any) -> bool:
    return type(core_of(node.op)).__name__ == "AllocEmpty"


def _as_declared(variable: Variable, value: Any) -> Any:
    """An Op's Python code may return another dtype. That is no fault of a rewrite."""
    if not isinstance(value, np.ndarray | np.generic):
        return value
    declared = variable.type.shape
    if len(declared) != value.ndim or any(
        n not in (None, m) for n, m in zip(declared, value.shape, strict=True)
    ):
        raise ValueError(f"a result has shape {value.shape}, declared {declared}")
    if value.size > _LARGEST_SIZE:
        raise MemoryError
    return value if value.dtype == variable.type.dtype else value.astype(variable.type.dtype)
