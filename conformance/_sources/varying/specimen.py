"""A graph with a value for each input, and how to build it again with a part changed."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pytensor.tensor as pt
from pytensor.compile.builders import OpFromGraph
from pytensor.graph.basic import Apply, Constant
from pytensor.tensor.basic import MakeVector
from pytensor.tensor.elemwise import CAReduce, DimShuffle
from pytensor.tensor.shape import SpecifyShape

from conformance._data.graph import Variable
from conformance._execution.graphs.releases import toposort

Values = Mapping[Variable, Any]
# From a node's operands, what stands in the place of its results.
Builder = Callable[..., Any]


@dataclass(frozen=True, eq=False)
class Specimen:
    outputs: Sequence[Variable]
    # After a change some may be missing, or no longer fit.
    values: Values = field(default_factory=dict)

    @cached_property
    def nodes(self) -> list[Any]:
        return list(toposort(self.outputs))

    @cached_property
    def free_nodes(self) -> list[Any]:
        """Those after any Scan. What `scan` builds around a loop is not for a user to change."""
        results = [v for node in self.nodes if type(node.op).__name__ == "Scan" for v in node.outputs]
        around_loops = set(toposort(results))
        return [node for node in self.nodes if node not in around_loops]

    @property
    def indexing_nodes(self) -> list[Any]:
        """The free nodes that read or write by an index."""
        return [node for node in self.free_nodes if "Subtensor" in type(node.op).__name__]

    @cached_property
    def roots(self) -> list[Variable]:
        used = (*(v for node in self.nodes for v in node.inputs), *self.outputs)
        return list(dict.fromkeys(v for v in used if not v.owner))

    @cached_property
    def inputs(self) -> list[Variable]:
        return [v for v in self.roots if not isinstance(v, Constant)]

    @cached_property
    def key(self) -> str:
        """The same for graphs that are built alike."""
        places = {
            v: n for n, v in enumerate([*self.roots, *(v for node in self.nodes for v in node.outputs)])
        }
        steps = [(str(node.op), *map(places.get, node.inputs)) for node in self.nodes]
        return repr([*map(described, self.roots), *steps, *map(places.get, self.outputs)])

    def changed(
        self,
        variables: Mapping[Variable, Variable] | None = None,
        nodes: Mapping[Any, Builder] | None = None,
        values: Values | None = None,
        stale: bool = False,
    ) -> "Specimen":
        """Raises if an Op refuses its new operands. With `stale`, the results keep their old types."""
        new, builders = dict(variables or {}), nodes or {}
        for node in self.nodes:
            operands = [new.get(v, v) for v in node.inputs]
            if node in builders:
                results = builders[node](*operands)
            elif all(one is other for one, other in zip(operands, node.inputs, strict=True)):
                continue
            elif stale:
                results = Apply(node.op, operands, [v.type() for v in node.outputs]).outputs
            else:
                results = applied(node, operands)
            listed = results if isinstance(results, list | tuple) else [results]
            new = dict(zip(node.outputs, listed, strict=True)) | new
        inherited = {
            new[old]: value for old, value in self.values.items() if old in new and not new[old].owner
        }
        return Specimen([new.get(v, v) for v in self.outputs], {**inherited, **self.values, **(values or {})})


class Variation(NamedTuple):
    """One change, which is made only when it is due."""

    # Variations that are drawn in turn share a family. Those that tend to show the same fault share a kind.
    family: str
    kind: str
    make: Callable[[], Specimen]


def described(variable: Variable) -> str:
    if isinstance(variable, Constant) and isinstance(variable.data, np.ndarray | np.number):
        return f"{variable.type} {variable.data.flat[:8].tolist()}"
    return f"{variable.type} {getattr(variable.owner, 'op', '')}"


def is_tensor(variable: Variable) -> bool:
    return type(variable.type) is pt.TensorType


def applied(node: Any, operands: Sequence[Variable]) -> list[Variable]:
    """The node's Op on other operands, as the function that users call would apply it."""
    op, first = node.op, operands[0]
    if isinstance(op, DimShuffle) and first.ndim != node.inputs[0].ndim:
        return [_shuffled_alike(op.new_order, node.inputs[0].ndim, first)]
    if isinstance(op, SpecifyShape) and first.ndim != node.inputs[0].ndim:
        return [pt.specify_shape(first, [*operands[1:], *[None] * first.ndim][: first.ndim])]
    if isinstance(op, CAReduce) and first.dtype != node.inputs[0].dtype:
        op = with_options(op, **{name: None for name in ("dtype", "acc_dtype") if name in options_of(op)})
    elif isinstance(op, MakeVector):
        return [pt.stack(list(operands))]
    elif isinstance(op, OpFromGraph) and "inputs" not in inspect.signature(type(op)).parameters:
        return with_options(op)(*operands, return_list=True)  # it builds its inner graph for the types
    return op.make_node(*operands).outputs


def _shuffled_alike(order: Sequence[Any], rank: int, operand: Variable) -> Variable:
    kept = [axis for axis in order if axis == "x" or axis < operand.ndim]
    return operand.dimshuffle([*kept, *range(rank, operand.ndim)])


def options_of(op: Any) -> dict[str, Any]:
    """What its class takes, as far as the Op keeps it under the same name."""
    names = (name for name in inspect.signature(type(op).__init__).parameters if name != "self")
    return {name: getattr(op, name) for name in names if hasattr(op, name) and name != "name"}


def with_options(op: Any, **options: Any) -> Any:
    return type(op)(**options_of(op) | options)
