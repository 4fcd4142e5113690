"""The function whose slopes a gradient has to be: its cost, in float64, with what is held constant held."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pytensor
import pytensor.tensor as pt
import scipy.sparse
from pytensor.graph.basic import Apply, Constant

from conformance._data.graph import Program, Variable
from conformance._execution.graphs import ops as _ops
from conformance._execution.graphs.description import declared_type
from conformance._execution.graphs.pickled import copied
from conformance._execution.graphs.releases import ancestors, toposort
from conformance._execution.graphs.scans import Loop
from conformance._execution.graphs.unrewritten import as_written, unrewritten_mode

_CHANGED_ON_PURPOSE = {*_ops.HOLD_CONSTANT, "GradScale", "GradClip"}
_NARROW = ("float16", "float32")
# A sum over all the elements of their result is one over all the elements of their operands.
_KEEP_THE_SUM = ("Sum", "MakeVector", "DimShuffle", "Cast")


class Cost:
    def __init__(self, program: Program) -> None:
        graph = as_written(replace(program, outputs=[program.cost], updates=[]))
        # Each input is there twice: as it moves, and as it stays where the graph holds something constant.
        self.moving, self.fixed = ([_widened_type(v)() for v in graph.inputs] for _ in range(2))
        new, self.is_narrow = _widened(graph.outputs, dict(zip(graph.inputs, self.moving, strict=True)))
        self.output = _with_constants_held(
            new[graph.outputs[0]], dict(zip(self.moving, self.fixed, strict=True))
        )
        # A clipped gradient, or one that is changed inside a loop, is the derivative only where that is idle.
        self.binds = not _ops.names_in([self.output]) & _CHANGED_ON_PURPOSE
        self.holds_constants = bool(set(self.fixed) & set(ancestors([self.output])))
        self._terms = list(_terms(self.output, 1)) if not self.output.ndim else [(1, self.output)]
        self._nodes = list(toposort([self.output]))
        self._functions: dict[tuple[int, ...], Any] = {}

    def arguments(self, values: Sequence[Any]) -> list[Any]:
        return [
            value.astype("float64") if str(getattr(value, "dtype", "")) in _NARROW else value
            for value in values
        ]

    def terms(self, arguments: Sequence[Any], moved: Mapping[int, Any]) -> np.ndarray:
        """A row for each term that depends on the inputs that are moved, and a column for each element.

        Subtracted term by term, a large term that does not change costs no digits.
        """
        if (positions := tuple(moved)) not in self._functions:
            affected = {self.moving[position] for position in positions}
            for node in self._nodes:
                affected.update(node.outputs if affected.intersection(node.inputs) else ())
            terms = [term if sign > 0 else -term for sign, term in self._terms if term in affected]
            with pytensor.config.change_flags(mode="FAST_COMPILE"):
                mode = unrewritten_mode(Program([], terms))
                self._functions[positions] = pytensor.function(
                    [*self.moving, *self.fixed],
                    terms or [pt.zeros_like(self.output)],
                    mode=mode,
                    on_unused_input="ignore",
                    accept_inplace=True,
                )
        results = self._functions[positions](*(moved.get(n, x) for n, x in enumerate(arguments)), *arguments)
        if self.output.ndim:
            return np.array(results[0], "float64").reshape(1, -1)
        return np.concatenate([[0.0], *map(np.ravel, results)])[:, None]


def moved_by(point: Any, offsets: np.ndarray) -> Any:
    """`offsets` has an element for each of the point's. Those where a sparse matrix has no entry are lost."""
    if not scipy.sparse.issparse(point):
        return np.asarray(point + offsets.reshape(np.shape(point)))
    moved, entries = point.copy(), point.tocoo()
    places, first = np.unique(
        np.ravel_multi_index((entries.row, entries.col), point.shape), return_index=True
    )
    moved.data[first] += offsets[places]
    return moved


def _terms(variable: Variable, sign: int) -> Iterator[tuple[int, Variable]]:
    name = type(_ops.core_of(variable.owner.op)).__name__ if variable.owner else ""
    operands = variable.owner.inputs if variable.owner else []
    dense = all(type(v.type) is pt.TensorType and v.dtype == "float64" for v in operands)
    if dense and (name in _KEEP_THE_SUM or (name == "Add" and not variable.ndim)):
        yield from (term for operand in operands for term in _terms(operand, sign))
    elif dense and (name == "Neg" or (name == "Sub" and not variable.ndim)):
        yield from (term for operand in operands[:-1] for term in _terms(operand, sign))
        yield from _terms(operands[-1], -sign)
    else:
        yield sign, variable


def _with_constants_held(cost: Variable, fixed: Mapping[Variable, Variable]) -> Variable:
    new: dict[Variable, Variable] = {}
    for node in toposort([cost]):
        name, operands = type(node.op).__name__, [new.get(v, v) for v in node.inputs]
        if name in _ops.HOLD_CONSTANT or name == "GradScale":
            (held,) = copied(operands, fixed)
            new[node.outputs[0]] = (
                held if name in _ops.HOLD_CONSTANT else held + node.op.multiplier * (operands[0] - held)
            )
        elif any(v in new for v in node.inputs):
            new |= zip(
                node.outputs, Apply(node.op, operands, [v.type() for v in node.outputs]).outputs, strict=True
            )
    return new.get(cost, cost)


def _is_narrow(variable: Variable) -> bool:
    return declared_type(variable)[0] in _NARROW


def _widened_type(variable: Variable) -> Any:
    return variable.type.clone(dtype="float64") if _is_narrow(variable) else variable.type


def _widened(
    results: Sequence[Variable], given: Mapping[Variable, Variable]
) -> tuple[dict[Variable, Variable], bool]:
    """Each variable in float64, and whether an Op is left that rounds to fewer digits."""
    new, is_narrow = dict(given), False

    def wide(variable: Variable) -> Variable:
        if isinstance(variable, Constant) and _is_narrow(variable) and variable not in new:
            new[variable] = _widened_type(variable).make_constant(variable.data.astype("float64"))
        return new.setdefault(variable, variable)

    for node in toposort(list(results), blockers=list(given)):
        operands = list(map(wide, node.inputs))
        if getattr(node.tag, "held_by_a_rule", False):
            outputs = operands
        elif not any(map(_is_narrow, [*node.inputs, *node.outputs])):
            outputs = Apply(node.op, operands, [v.type() for v in node.outputs]).outputs
        else:
            try:
                outputs, narrow_inside = _in_float64(node, operands)
            except (
                TypeError,
                ValueError,
                AssertionError,
                NotImplementedError,
            ):  # it takes its own types alone
                own = [
                    wider.astype(v.dtype) if _is_narrow(v) else wider
                    for v, wider in zip(node.inputs, operands, strict=True)
                ]
                outputs, narrow_inside = Apply(node.op, own, [v.type() for v in node.outputs]).outputs, True
            # What is computed from integers alone does not move, however it is rounded.
            is_narrow |= narrow_inside or (
                any(map(_is_narrow, outputs)) and any(map(_is_narrow, node.inputs))
            )
        new |= {
            old: v.astype("float64") if _is_narrow(v) else v
            for old, v in zip(node.outputs, outputs, strict=True)
        }
    return {variable: wide(variable) for variable in results}, is_narrow


def _in_float64(node: Any, operands: list[Variable]) -> tuple[list[Variable], bool]:
    op = node.op
    if type(_ops.core_of(op)).__name__ == "Cast" and _is_narrow(node.outputs[0]):
        return [operands[0].astype("float64")], False
    if loop := Loop.of(node):
        reads = {read: _widened_type(read)() for read in loop.reads}
        writes, is_narrow = _widened(loop.writes, reads)
        loop = loop.writing([writes[write] for write in loop.writes])
        strands = [replace(strand, reads=[reads[read] for read in strand.reads]) for strand in loop.strands]
        built = replace(loop, strands=strands).built(dict(zip(node.inputs, operands, strict=True)))
        return list(built.values()), is_narrow
    if narrow := [name for name in ("dtype", "acc_dtype") if getattr(op, name, None) in _NARROW]:
        op = copy.copy(op)
        vars(op).update(dict.fromkeys(narrow, "float64"))
    return list(op.make_node(*operands).outputs), False
