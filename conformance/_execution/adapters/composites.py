"""Runs a fused Elemwise one step at a time, on whole arrays.

PyTensor's own Python code for it works on Python's numbers, which neither overflow nor divide by zero as
those of C and Numba do. The `py` backend tests that code.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor.graph.basic import Constant
from pytensor.scalar.basic import Composite
from pytensor.tensor.elemwise import Elemwise

from conformance._execution.graphs.releases import toposort


def perform_stepwise(
    perform: Callable[..., None], op: Elemwise, node: Any, operands: Sequence[Any], cells: Any
) -> None:
    """In place of `Elemwise.perform`."""
    if not isinstance(op.scalar_op, Composite):
        return perform(op, node, operands, cells)
    op._check_runtime_broadcast(node, operands)
    shape = np.broadcast_shapes(*map(np.shape, operands))
    flat = [np.broadcast_to(operand, shape).ravel() for operand in operands]
    if not hasattr(node.tag, "steps"):
        node.tag.steps = _steps_of(op.scalar_op)
    values = dict(zip(op.scalar_op.inputs, flat, strict=True))

    def value_of(variable: Any) -> np.ndarray:
        return np.full(flat[0].shape, variable.data) if isinstance(variable, Constant) else values[variable]

    for scalar, step in node.tag.steps:
        results: list[list[Any]] = [[None] for _ in scalar.outputs]
        step.op.perform(step, [*map(value_of, scalar.inputs)], results)
        values.update((variable, result) for variable, (result,) in zip(scalar.outputs, results, strict=True))
    for n, result in enumerate([value_of(v).astype(v.dtype).reshape(shape) for v in op.scalar_op.outputs]):
        cells[n][0] = np.asarray(operands[op.inplace_pattern[n]]) if n in op.inplace_pattern else result
        cells[n][0][...] = result


def _steps_of(composite: Composite) -> list[tuple[Any, Any]]:
    """Each node of its inner graph, with the Elemwise node that does the same to vectors."""
    steps = []
    for scalar in toposort(composite.outputs):
        step = Elemwise(scalar.op).make_node(*(pt.vector(dtype=v.dtype) for v in scalar.inputs))
        step.op.prepare_node(step, None, None, "py")
        steps.append((scalar, step))
    return steps
