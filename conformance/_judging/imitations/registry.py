"""The imitations by name, and what they are written with."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from pytensor.graph.basic import Apply
from pytensor.graph.op import Op
from pytensor.tensor.blockwise import Blockwise

from conformance._data.graph import Variable
from conformance._execution.graphs import ops as _ops

# Takes the node and its operands. Returns its outputs, or None where the cause does not apply.
Imitation = Callable[..., Any]
IMITATIONS: dict[str, tuple[tuple[str, ...], Imitation]] = {}
# The names of those that stand for a fault in an Op's gradient: see `repairs`.
REPAIRS: set[str] = set()


def imitates(*op_names: str) -> Callable[[Imitation], Imitation]:
    """Registers a function under its own name, for these Ops or else for all."""

    def register(imitation: Imitation) -> Imitation:
        IMITATIONS[imitation.__name__] = op_names, imitation
        return imitation

    return register


def repairs(*op_names: str) -> Callable[[Imitation], Imitation]:
    """For an Op whose gradient is wrong as built: a function that gives its value and a right gradient."""

    def register(repair: Imitation) -> Imitation:
        REPAIRS.add(repair.__name__)
        return imitates(*op_names)(repair)

    return register


class Computed(Op):
    """A node's outputs, computed by a Python function of its operands."""

    def __init__(self, function: Callable[..., Any], node: Any) -> None:
        self._function, self._types = function, [output.type for output in node.outputs]

    def make_node(self, *operands: Variable) -> Apply:
        return Apply(self, list(operands), [declared() for declared in self._types])

    def perform(self, node: Any, operands: list[Any], cells: list[list[Any]]) -> None:
        results = self._function(*operands)
        for cell, declared, result in zip(
            cells, self._types, results if len(cells) > 1 else [results], strict=True
        ):
            cell[0] = np.asarray(result).astype(declared.dtype) if hasattr(declared, "dtype") else result


def option(node: Any, name: str) -> Any:
    return getattr(_ops.core_of(node.op), name)


def with_options(node: Any, operands: Sequence[Variable], **options: Any) -> Any:
    """The same Op with other options, batched as the node is."""
    core = _ops.core_of(node.op)
    changed = type(core)(**core._props_dict() | options)
    return (changed if core is node.op else Blockwise(changed, signature=node.op.signature))(*operands)


def made_by(variable: Variable, *op_names: str) -> list[Variable]:
    """The operands of the Op that computes this variable, if it is one of those named."""
    owner = variable.owner
    return list(owner.inputs) if owner and type(_ops.core_of(owner.op)).__name__ in op_names else []


def is_constant(variable: Variable, value: float) -> bool:
    while operands := made_by(variable, "DimShuffle", "Cast"):
        variable = operands[0]
    return hasattr(variable, "data") and bool(np.all(variable.data == value))


def like(node: Any, value: Variable) -> Variable:
    return value.astype(node.outputs[0].dtype)


def is_unsigned(variable: Variable) -> bool:
    return bool(variable.dtype.startswith("uint"))
