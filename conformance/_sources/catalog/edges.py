"""The catalog's edges, laid over the inputs that a program gave its graph."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from conformance._data.graph import Argument, Program, Sample, Variable
from conformance._execution.graphs import ops
from conformance._execution.graphs.releases import ancestors
from conformance._sources.catalog.operands import ORDINARY, Numbers
from conformance._sources.catalog.samples import EDGES, NOT_DIFFERENTIABLE, SHAPE_EDGES


def edges_of(program: Program, sample: Sample, is_gradient: bool) -> Iterator[Sample]:
    """Only floats get other values: an integer may be an index, a length or a number of steps."""
    if ops.is_random(program.results):
        return
    constrained = _constrained(program)
    free = [
        n
        for n, (variable, argument) in enumerate(zip(program.inputs, sample.arguments, strict=True))
        if isinstance(argument.value, np.ndarray) and variable not in constrained
    ]
    floats = [n for n in free if sample.arguments[n].value.dtype.kind == "f"]
    for edge in (ORDINARY, *EDGES["values"]):
        if edge not in (NOT_DIFFERENTIABLE if is_gradient else {"tiny"}):
            yield from _changed(sample, edge, {n: _drawn(sample.arguments[n].value, n, edge) for n in floats})
    lengths = next((shape for n in floats if (shape := sample.arguments[n].value.shape)), ())
    for edge, (axis, length) in SHAPE_EDGES.items():
        if lengths and lengths[axis] > 1 and not (axis == -1 and lengths[0] == lengths[-1]):
            cut: dict[int, np.ndarray | None] = {
                n: _cut(sample.arguments[n].value, lengths[axis], length) for n in free
            }
            if all(program.inputs[n].type.is_valid_value(value) for n, value in cut.items()):
                yield from _changed(sample, edge, cut)


def _constrained(program: Program) -> set[Variable]:
    """What feeds linear algebra may have to be definite or triangular, and what feeds a range to be small."""
    nodes = [
        node
        for node in ops.nodes_of(program.everything)
        if any(map(_has_preconditions, ops.inner_ops(node.op)))
    ]
    return set(ancestors([operand for node in nodes for operand in node.inputs]))


def _has_preconditions(op: object) -> bool:
    return "linalg" in type(op).__module__ or type(op).__name__ in (
        "ARange",
        "SearchsortedOp",
        "SpecifyAssumptions",
    )


def _drawn(value: np.ndarray, position: int, edge: str) -> np.ndarray | None:
    rng = np.random.RandomState(zlib.crc32(f"{position} {edge}".encode()))
    drawn = Numbers(value.shape, value.dtype.name).draw(rng, edge)
    # Extreme values of two inputs must not cancel exactly: rewrites may add them in any order.
    return drawn * (1 + position / 7) if edge == "extreme" and drawn is not None else drawn


def _cut(value: np.ndarray, old: int, new: int) -> np.ndarray:
    """As in the catalog, axes of equal length are the same axis."""
    return np.array(value[tuple(slice(new if length == old else None) for length in value.shape)])


def _changed(sample: Sample, edge: str, values: dict[int, np.ndarray | None]) -> Sequence[Sample]:
    given = {n: Argument(np.asarray(value)) for n, value in values.items() if value is not None}
    arguments = tuple(given.get(n, argument) for n, argument in enumerate(sample.arguments))
    return [replace(sample, name=edge, arguments=arguments, calls=2)] if given else []
