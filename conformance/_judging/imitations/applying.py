"""Puts imitations and repairs into a graph."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import pytensor
import pytensor.tensor as pt
from pytensor.compile.builders import OpFromGraph

from conformance._data.graph import Program, Recipe, Variable
from conformance._data.observation import Failure
from conformance._execution.graphs import ops as _ops
from conformance._execution.graphs.releases import inner_graph_applied, toposort
from conformance._execution.graphs.scans import Loop
from conformance._judging.imitations.registry import IMITATIONS, REPAIRS


def applicable(recipe: Recipe, names: tuple[str, ...]) -> Iterator[tuple[str, Failure | None]]:
    """Each imitation that changes the graph; and each that raises on it, with how."""
    program = recipe.build()
    for name in (name for name in names if name in IMITATIONS):
        try:
            found = [(name, None)] * with_faults(program, (name,))[1]
        except Exception as error:
            yield name, Failure.of(error)
        else:
            yield from found


def with_faults(program: Program, names: tuple[str, ...]) -> tuple[Program, bool]:
    program = program.for_referee()
    new = _imitated(program.results, tuple(name for name in names if name not in REPAIRS))
    new = new or _repaired(program, tuple(name for name in names if name in REPAIRS))
    outputs = [new.get(variable, variable) for variable in program.outputs]
    updates = [(old, new.get(value, value)) for old, value in program.updates]
    return replace(program, outputs=outputs, updates=updates, expect=None, sampler=None, cost=None), bool(new)


def _repaired(program: Program, names: tuple[str, ...]) -> dict[Variable, Variable]:
    """Each gradient, moved by what the repairs change in it. So an error of another cause stays."""
    if program.cost is None or program.cost.ndim or not (new := _imitated([program.cost], names)):
        return {}
    wrt = [program.inputs[n] for n in program.wrt]
    before, after = (
        pytensor.grad(cost, wrt, disconnected_inputs="ignore") for cost in (program.cost, new[program.cost])
    )
    return {
        v: pt.switch(pt.isnan(wrong), right, v + (right - wrong))
        for v, wrong, right in zip(program.outputs, before, after, strict=True)
    }


def _imitated(
    results: list[Variable], names: tuple[str, ...], inputs: Sequence[Variable] = ()
) -> dict[Variable, Variable]:
    """Each variable that the faults change, and what it becomes."""
    new: dict[Variable, Variable] = {}
    for node in toposort(results, blockers=inputs):
        operands = [new.get(variable, variable) for variable in node.inputs]
        outputs = _with_own_faults(node, operands, names)
        if not outputs and (loop := Loop.of(node)) and (inside := _imitated(loop.writes, names)):
            with contextlib.suppress(TypeError, ValueError):  # a state cannot change its type
                outputs = list(loop.writing([inside.get(v, v) for v in loop.writes]).built(new).values())
        if not outputs and isinstance(node.op, OpFromGraph):  # such as a mixture of PyMC's
            spelled_out = inner_graph_applied(node.op.make_node(*operands))
            inside = _imitated(spelled_out, names, operands)
            outputs = [inside.get(v, v) for v in spelled_out] if inside else None
        if outputs or any(variable in new for variable in node.inputs):
            new |= zip(node.outputs, outputs or _with_operands(node, operands), strict=True)
    return new


def _with_operands(node: Any, operands: list[Variable]) -> list[Variable]:
    """Some Ops cannot be made again from their own inputs, so that is done only where a type has changed."""
    same_types = all(old.type == new.type for old, new in zip(node.inputs, operands, strict=True))
    return list(
        (node.clone_with_new_inputs(operands) if same_types else node.op.make_node(*operands)).outputs
    )


def _with_own_faults(node: Any, operands: list[Variable], names: tuple[str, ...]) -> list[Variable] | None:
    """An Op may have two faults. Where the first imitation falls back on the Op, the second takes over."""
    for name in names:
        if outputs := _apply(name, node, operands):
            op_name = _ops.name_of(type(_ops.core_of(node.op)))
            others = tuple(other for other in names if other != name and op_name in IMITATIONS[other][0])
            inside = _imitated(outputs, others, operands)
            return [inside.get(variable, variable) for variable in outputs]
    return None


def _apply(name: str, node: Any, operands: list[Variable]) -> list[Variable] | None:
    op_names, imitation = IMITATIONS[name]
    applies = not op_names or _ops.name_of(type(_ops.core_of(node.op))) in op_names
    result = imitation(node, *operands) if applies else None
    return None if result is None else list(result) if isinstance(result, list | tuple) else [result]
