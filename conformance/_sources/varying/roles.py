"""What an input is to its graph, which tells the values that are worth giving it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from conformance._data.graph import Variable
from conformance._execution.graphs import ops as _ops

_ALL_DATA = ("Elemwise", "Dot", "BatchedDot", "Dot22", "MakeVector", "IfElse", "CheckAndRaise", "Assert")
_NO_DATA = ("ARange", "Eye", "AllocEmpty", "Bartlett", "Scan", "Tri")
_WITH_PRECONDITIONS = ("ARange", "SearchsortedOp", "SpecifyAssumptions")


@dataclass(frozen=True)
class Roles:
    # Whole numbers that may be a length, an axis or a count, and so have to stay small.
    settings: frozenset[Variable]
    # Those among them that may be positions.
    indices: frozenset[Variable]
    # What feeds linear algebra may have to be definite or triangular, and what feeds a range to be small.
    constrained: frozenset[Variable]

    @classmethod
    def in_graph(cls, nodes: Sequence[Any]) -> "Roles":
        """`nodes` are in the order in which they run."""
        settings, indices, constrained = set[Variable](), set[Variable](), set[Variable]()
        for node in reversed(nodes):
            name = type(getattr(node.op, "core_op", node.op)).__name__
            if name in ("Shape", "Shape_i"):
                continue
            for found in (settings, indices, constrained):
                if not found.isdisjoint(node.outputs):
                    found.update(node.inputs)
            settings.update(own := _settings_of(node))
            indices.update(own if "Subtensor" in name else ())
            if any(
                is_linear_algebra(op) or type(op).__name__ in _WITH_PRECONDITIONS
                for op in _ops.inner_ops(node.op)
            ):
                constrained.update(node.inputs)
        whole = frozenset(
            v for v in settings if str(getattr(v.type, "dtype", "")).startswith(("int", "uint"))
        )
        return cls(whole, whole & indices, frozenset(constrained))


def is_linear_algebra(op: Any) -> bool:
    return "linalg" in type(op).__module__


def _settings_of(node: Any) -> Sequence[Variable]:
    core = getattr(node.op, "core_op", node.op)
    name = type(core).__name__
    if name in _ALL_DATA or name == "BlockDiagonal":
        return []
    if name == "Join":
        return [v for v in node.inputs if not v.ndim]
    return node.inputs[0 if name in _NO_DATA else 2 if "IncSubtensor" in name else 1 :]
