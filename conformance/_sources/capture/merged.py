"""PyTensor takes Ops that compare equal for one, as soon as it copies a graph. If they are not the same, the
graph as written has the fault too. Then each node alone tells what the author wrote."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pytensor.compile.sharedvalue import SharedVariable
from pytensor.graph.basic import equal_computations
from pytensor.graph.op import HasInnerGraph

from conformance._data.graph import Program, Variable
from conformance._execution.graphs.ops import is_random, roots_of
from conformance._execution.graphs.pickled import detached
from conformance._execution.graphs.releases import graph_inputs, toposort
from conformance._execution.graphs.unrewritten import run_in_python
from conformance._sources.capture.recording import being_compiled, outputs_being_compiled


@dataclass(frozen=True)
class NodeByNode:
    program: Program

    def __call__(self, arguments: Sequence[Any]) -> list[Any]:
        values = dict(zip(self.program.inputs, arguments, strict=True))
        values |= {v: v.data for v in graph_inputs(self.program.outputs) if v not in values}
        for node in toposort(self.program.outputs):
            operands = [values[v] for v in node.inputs]
            values |= zip(node.outputs, run_in_python(node, operands), strict=True)
        return [values[v] for v in self.program.outputs]


def expectation_of(program: Program) -> NodeByNode | None:
    """`program` is PyTensor's copy of the graph that is being compiled. None unless it has lost an Op."""
    outputs = outputs_being_compiled()
    if len(outputs) != len(program.results) or not all(hasattr(one, "owner") for one in outputs):
        return None
    if being_compiled("givens") or not _has_false_twins(outputs) or is_random(outputs):
        return None
    explicit = [getattr(one, "variable", one) for one in being_compiled("inputs")]
    shared = {id(v.container.storage): v for v in roots_of(outputs) if isinstance(v, SharedVariable)}
    rest = [shared[id(v.container.storage)] for v in program.inputs[len(explicit) :]]
    return NodeByNode(detached(Program([*explicit, *rest], outputs), own_storage=True))


def _has_false_twins(outputs: Sequence[Variable]) -> bool:
    first: dict[Any, Any] = {}
    for op in (node.op for node in toposort(list(outputs)) if isinstance(node.op, HasInnerGraph)):
        if (twin := first.setdefault(op, op)) is not op and not (
            len(op.inner_inputs) == len(twin.inner_inputs)
            and equal_computations(op.inner_outputs, twin.inner_outputs, op.inner_inputs, twin.inner_inputs)
        ):
            return True
    return False
