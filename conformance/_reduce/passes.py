"""Passes only propose. Whether a proposal is simpler, and still fails, is decided elsewhere."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.graph.basic import Constant

from conformance._data.graph import Argument, Variable
from conformance._execution.graphs import ops as _ops
from conformance._execution.graphs.description import is_inexact
from conformance._execution.graphs.releases import graph_inputs
from conformance._reduce.candidate import Candidate, Values
from conformance._reduce.loops import body_alone, simpler_loops

Pass = Callable[[Candidate, Callable[[], Values]], Iterator[Candidate]]
# Above this many nodes, there is no time to try each.
_LARGE = 40
# The most elements of an array of flags or lengths.
_FEW = 16


def starts(whole: Candidate, _: Callable[[], Values]) -> Iterator[Candidate]:
    """The results as they are. Of a gradient, then its cost, and that cost to be differentiated anew."""
    program = whole.program
    yield whole.part(program.outputs, updates=program.updates)
    if program.cost is not None:
        yield whole.part([program.cost])
        yield replace(whole, derivative="grad").part([program.cost])
        yield replace(whole, derivative="autodiff").part([program.cost])


def around_one_node(current: Candidate, values: Callable[[], Values]) -> Iterator[Candidate]:
    """Most faults are in one Op, or in a rewrite that joins it to its neighbours.

    Either compiles in a fraction of the time of the whole graph.
    """
    nodes = current.nodes
    for node in _one_of_each(nodes):
        if len(nodes) <= _LARGE or not _is_common(node):
            yield _subgraph(current, [node], values())
        if len(nodes) > 8 and not _is_common(node):
            before = [v.owner for v in node.inputs if v.owner]
            # One way onward at a time: a value that is read twice is fused with neither reader.
            for path in islice(_paths_from(node, nodes), 3):
                yield _subgraph(current, [*before, node, *path], values(), ends=path[-1:])


def _paths_from(node: Any, nodes: Sequence[Any], length: int = 3) -> Iterator[list[Any]]:
    """Onward through elementwise Ops and DimShuffles, which rewrites reorder and fuse."""
    for reader in {other.op: other for other in nodes if set(other.inputs) & set(node.outputs)}.values():
        onward = list(_paths_from(reader, nodes, length - 1)) if length > 1 and _is_common(reader) else []
        yield from ([reader, *path] for path in onward or [[]])


def fewer_results(current: Candidate, _: Callable[[], Values]) -> Iterator[Candidate]:
    outputs, updates = current.program.outputs, current.program.updates
    for position in current.program.wrt if current.derivative else ():
        yield replace(current, program=replace(current.program, wrt=(position,)))
    for output in outputs:
        yield current.part([output])
    for old, new in updates:
        yield current.part([new])
        yield current.part([], updates=[(old, new)])
    for n in range(len(outputs)):
        yield current.part([*outputs[:n], *outputs[n + 1 :]], updates=updates)


def windows(current: Candidate, values: Callable[[], Values]) -> Iterator[Candidate]:
    """Overlapping halves, then three quarters, of the nodes in order."""
    nodes = current.nodes
    for length in (len(nodes) // 2, 3 * len(nodes) // 4) if len(nodes) > 8 else ():
        for start in dict.fromkeys((0, len(nodes) - length, (len(nodes) - length) // 2)):
            yield _subgraph(current, nodes[start : start + length], values())


def fewer_nodes(current: Candidate, values: Callable[[], Values]) -> Iterator[Candidate]:
    program = current.program
    inner = [v for node in current.nodes for v in node.outputs if v not in program.results]
    proposals = []
    for variable in inner:
        if _is_setting(variable, values()):
            proposals += _as_constant(current, variable, values())
        elif variable in values():
            proposals.append(current.part([variable]))
            proposals.append(current.part(program.outputs, {variable: values()[variable]}, program.updates))
    for node in current.nodes:
        if len(current.nodes) > 1 and len(program.results) > 1:
            proposals.append(
                _subgraph(current, [other for other in current.nodes if other is not node], values())
            )
        for operand in node.inputs if len(node.outputs) == 1 else ():
            if operand.type == node.outputs[0].type and operand not in current.unwritten:
                with contextlib.suppress(Exception):
                    proposals.append(current.rebuilt({node.outputs[0]: operand}))
    yield from sorted(proposals, key=lambda proposal: proposal.complexity)
    # Last: rewrites may have folded a computed flag or length, which as an input takes another path.
    for variable in inner:
        if variable in values() and not is_inexact(variable) and values()[variable].value.size <= _FEW:
            yield from _as_constant(current, variable, values())


def _as_constant(current: Candidate, variable: Variable, values: Values) -> list[Candidate]:
    try:
        return [current.rebuilt({variable: pt.constant(values[variable].value)})]
    except Exception:  # an Op may refuse a constant in that place
        return []


def without_one_op(current: Candidate, values: Callable[[], Values]) -> Iterator[Candidate]:
    """For each of `ops_of`: all the other nodes, given the right values in place of that Op's."""
    for op in ops_of(current):
        yield _subgraph(current, [node for node in current.nodes if node.op != op], values())


def ops_of(candidate: Candidate) -> list[Any]:
    """Rare ones first."""
    return list(dict.fromkeys(node.op for node in _one_of_each(candidate.nodes)))


def plainer_setting(current: Candidate, _: Callable[[], Values]) -> Iterator[Candidate]:
    """Without the program's own rewrites, with explicit inputs, and with data no longer baked in."""
    program = current.program
    yield replace(current, program=replace(program, including=(), excluding=()), imports=())
    yield replace(current, imports=())
    updated = {old for old, _ in program.updates}
    for variable in program.inputs:
        if isinstance(variable, SharedVariable) and variable not in updated and _is_tensor(variable):
            yield current.rebuilt({variable: variable.type(variable.name)})
    for constant in current.constants:
        if _is_tensor(constant) and constant.data.size > 1:
            yield current.part(program.outputs, {constant: Argument.of(constant.data)}, program.updates)


def smaller_shapes(current: Candidate, _: Callable[[], Values]) -> Iterator[Candidate]:
    shapes = {n: a.value.shape for n, a in enumerate(current.arguments) if isinstance(a.value, np.ndarray)}
    for length in sorted(
        {length for shape in shapes.values() for length in shape if length > 1}, reverse=True
    ):
        places = [
            (n, axis) for n, shape in shapes.items() for axis, size in enumerate(shape) if size == length
        ]
        # Axes of one length usually have to shrink together; try each alone after that.
        for group in [places, *([place] for place in places[:6] if len(places) > 1)]:
            # Alone at length 1, an axis would be broadcast at run time, which is a fault of its own.
            least = 1 if group is places else 2
            for new in dict.fromkeys(n for n in (1, 2, length // 2, length - 1) if least <= n < length):
                for start in (0, length - new):
                    for wrap in (False, True):
                        with contextlib.suppress(Exception):  # the graph refuses this shape
                            yield _resized(current, group, slice(start, start + new), length, wrap)


def plainer_values(current: Candidate, _: Callable[[], Values]) -> Iterator[Candidate]:
    for n, argument in enumerate(current.arguments):
        array = argument.value
        if not isinstance(array, np.ndarray):
            continue
        yield current.with_argument(n, Argument(array))
        counting = 1 + np.arange(array.size).reshape(array.shape)
        rounded = [np.round(array, digits) for digits in (0, 1, 3)] if array.dtype.kind in "fc" else []
        for plain in (np.ones_like(array), counting, np.zeros_like(array), *rounded):
            yield current.with_argument(n, replace(argument, value=np.array(plain, array.dtype)))
        for index in np.ndindex(array.shape) if 1 < array.size <= 6 else ():
            single = array.copy()
            single[index] = 1
            yield current.with_argument(n, replace(argument, value=single))


GRAPH_PASSES: tuple[Pass, ...] = (
    body_alone,
    around_one_node,
    fewer_results,
    windows,
    fewer_nodes,
    simpler_loops,
)
DATA_PASSES: tuple[Pass, ...] = (plainer_setting, smaller_shapes, plainer_values)


def _is_tensor(variable: Variable) -> bool:
    return type(variable.type) is pt.TensorType


def _is_setting(variable: Variable, values: Values) -> bool:
    """A constant axis, bound or flag. As an input, it would take other paths through every backend."""
    single = variable in values and values[variable].value.size == 1 and not is_inexact(variable)
    return single and all(isinstance(root, Constant) for root in graph_inputs([variable]))


def _is_common(node: Any) -> bool:
    return type(node.op).__name__ == "Elemwise" or _ops.name_of(type(node.op)) in _ops.PLUMBING


def _one_of_each(nodes: Sequence[Any]) -> list[Any]:
    """Rare Ops first. In a large graph, only one node of each Op and input types."""
    counts = Counter(type(_ops.core_of(node.op)) for node in nodes)
    distinct = {
        (node.op, *(v.type for v in node.inputs)) if len(nodes) > _LARGE else node: node for node in nodes
    }
    return sorted(distinct.values(), key=lambda node: (_is_common(node), counts[type(_ops.core_of(node.op))]))


def _subgraph(
    current: Candidate, chosen: Sequence[Any], values: Values, ends: Sequence[Any] = ()
) -> Candidate:
    """These nodes alone. The outputs are what the other nodes read of them, or of `ends` only."""
    inside, pending = set(), list(chosen)
    while pending:
        inside.add(node := pending.pop())
        needed = [v for v in node.inputs if v not in values or _is_setting(v, values)]
        pending += [v.owner for v in needed if v.owner and v.owner not in inside]
    read = {v for node in current.nodes if node not in inside for v in node.inputs} | {
        *current.program.results
    }
    outputs = [v for node in ends or current.nodes if node in inside for v in node.outputs if v in read]
    outputs = [v for v in outputs if hasattr(v.type, "dtype")] or outputs
    cut = {
        v: values[v]
        for node in current.nodes
        if node in inside
        for v in node.inputs
        if v.owner and v.owner not in inside
    }
    return current.part(outputs, cut)


def _resized(
    current: Candidate, places: list[tuple[int, int]], keep: slice, length: int, wrap: bool
) -> Candidate:
    new = keep.stop - keep.start
    arrays = [argument.value for argument in current.arguments]
    for n, axis in places:
        arrays[n] = arrays[n][(slice(None),) * axis + (keep,)].copy()
    for n, array in enumerate(arrays):
        # Whole numbers may be positions on the axis, or its length.
        if wrap and isinstance(array, np.ndarray) and array.dtype.kind in "iu":
            arrays[n] = np.array(np.where(array == length, new, array % new), array.dtype)
    retyped = {}
    for variable, array in zip(current.program.inputs, arrays, strict=True):
        if _is_tensor(variable) and not isinstance(variable, SharedVariable):
            shape = tuple(
                None if old is None else size
                for old, size in zip(variable.type.shape, array.shape, strict=True)
            )
            if shape != variable.type.shape:
                retyped[variable] = variable.type.clone(shape=shape)(variable.name)
    arguments = tuple(
        replace(argument, value=a) for argument, a in zip(current.arguments, arrays, strict=True)
    )
    resized = replace(current, arguments=arguments)
    return resized.rebuilt(retyped) if retyped else resized
