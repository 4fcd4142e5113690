"""Variations of the index with which a graph reads or writes."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pytensor.tensor as pt
from numpy.random import RandomState
from pytensor.graph.replace import vectorize_graph
from pytensor.tensor.blockwise import Blockwise

from conformance._data.graph import Variable
from conformance._data.turns import pick
from conformance._execution.graphs.releases import indices_of
from conformance._sources.varying.specimen import Specimen, Variation

_SLICES = (
    slice(None),
    slice(1, None),
    slice(None, -1),
    slice(None, None, -1),
    slice(None, None, 2),
    slice(2, 1),
    slice(-2, 9),
    slice(2, None, -1),
    slice(0, 1),
)
_BOUNDS, _STEPS = (0, 1, 2, 3, -1, -2, -3, 9, -9), (1, 2, -1, -1, -2)
_DRAWS, _MOST_AXES = 24, 4


def of_indices(specimen: Specimen, rng: RandomState) -> Iterator[Variation]:
    indexing = specimen.indexing_nodes
    # A read and a write often have to share their index.
    groups = [*([node] for node in indexing), *([indexing] if indexing[1:] else [])]
    for group in groups:
        for position in range(len(_index_of(group[0])) + 1):
            for one in (1, np.array([1]), np.arange(3) == 1, slice(None)):
                yield Variation(
                    "index", "one more axis", partial(_with_one_more_axis, specimen, group, position, one)
                )
            for entry, inserted in _other_entries():
                places = slice(position, position + (not inserted))
                yield Variation("index", "index", partial(_reindexed, specimen, group, places, [entry]))
            yield Variation(
                "index", "fewer entries", partial(_reindexed, specimen, group, slice(position, None), [])
            )
    # Some faults need several entries to fall together, which one change at a time would never reach.
    for family, draw in (("drawn slices", _drawn_slice), ("drawn index", _drawn_entry)):
        for seed in rng.randint(2**31, size=_DRAWS * bool(groups)):
            yield Variation(family, "drawn index", partial(_redrawn, specimen, groups, draw, seed))


def of_batched_indexing(specimen: Specimen, rng: RandomState) -> Iterator[Variation]:
    """The index of one member of a batch is varied, and the result is vectorised again."""

    def build(
        node: Any, members: list[Variable], make: Callable[[], Specimen], *operands: Variable
    ) -> list[Variable]:
        varied, stacks = make(), dict(zip(members, operands, strict=True))
        batch = node.outputs[0].type.shape[: node.op.batch_ndim(node)]
        new = {v: stacks.get(v, v.type.clone(shape=(*batch, *v.type.shape))()) for v in varied.inputs}
        return vectorize_graph(list(varied.outputs), new)

    for node in specimen.nodes:
        if isinstance(node.op, Blockwise) and "Subtensor" in type(node.op.core_op).__name__:
            axes = node.op.batch_ndim(node)
            members = [v.type.clone(shape=v.type.shape[axes:])() for v in node.inputs]
            core = node.op.core_op.make_node(*members)
            for family, kind, make in of_indices(Specimen(core.outputs), rng):
                builder = partial(build, node, members, make)
                yield Variation(family, kind, partial(specimen.changed, nodes={node: builder}))


def _index_of(node: Any) -> list[Any]:
    return indices_of(node, 2 if "IncSubtensor" in type(node.op).__name__ else 1)


def _other_entries() -> Iterator[tuple[Any, bool]]:
    """Each with whether it is put before an entry of the index, and not in its place."""
    arrays = (np.array([0, 1]), np.array([1, 0, 1]), np.array([[0, 1], [1, 1]]))
    symbolic = (
        pt.lscalar(),
        pt.lvector(),
        pt.lmatrix(),
        pt.vector(dtype="bool"),
        slice(pt.lscalar(), pt.lscalar()),
    )
    yield from ((entry, False) for entry in (*_SLICES, 0, 1, -1, *arrays, *symbolic))
    yield from ((entry, True) for entry in (slice(None), slice(1, None), 1, arrays[1]))


def _with_one_more_axis(specimen: Specimen, group: Sequence[Any], axis: int, entry: Any) -> Specimen:
    """The array gets another axis, and the index an entry for it."""

    def build(node: Any, *operands: Variable) -> Variable:
        array, index = operands[0], _index_of(node)
        if array.ndim == node.inputs[0].ndim:  # or it is an earlier node's result, which has the axis
            array = array.type.clone(shape=(*array.type.shape[:axis], 3, *array.type.shape[axis:]))()
        return _like(node, array[(*index[:axis], entry, *index[axis:])], operands)

    return specimen.changed(nodes={node: partial(build, node) for node in group})


def _like(node: Any, part: Variable, operands: Sequence[Variable]) -> Variable:
    """It reads or writes this part, as the node does its own."""
    if "IncSubtensor" not in type(op := node.op).__name__:
        return part
    written = operands[1]
    if not written.owner and written.ndim == node.inputs[0][tuple(_index_of(node))].ndim != part.ndim:
        written = pt.tensor(dtype=written.dtype, shape=(None,) * part.ndim)
    ignores = getattr(op, "ignore_duplicates", False)
    return pt.inc_subtensor(
        part, written, set_instead_of_inc=op.set_instead_of_inc, ignore_duplicates=ignores
    )


def _reindexed(specimen: Specimen, group: Sequence[Any], places: slice, entries: list[Any]) -> Specimen:
    def build(node: Any, *operands: Variable) -> Variable:
        index = _index_of(node.clone_with_new_inputs(list(operands), strict=False))
        index[places] = entries
        return _like(node, operands[0][tuple(index)], operands)

    return specimen.changed(nodes={node: partial(build, node) for node in group})


def _redrawn(
    specimen: Specimen, groups: Sequence[Sequence[Any]], draw: Callable[[RandomState], Any], seed: int
) -> Specimen:
    """Each node of a group gets the same index, or each its own. An array that is an input gets any rank."""
    rng = RandomState(seed)
    group = pick(groups, rng)
    array = group[0].inputs[0]
    if not array.owner and rng.rand() < 0.7:
        array = pt.tensor(dtype=array.dtype, shape=(None,) * (1 + rng.randint(_MOST_AXES)))

    def drawn(rank: int) -> list[Any]:
        return [draw(rng) for _ in range(max(1 + rng.randint(rank, size=2)))]

    shared = drawn(array.ndim) if rng.rand() < 0.5 else None

    def build(node: Any, *operands: Variable) -> Variable:
        own = array if node is group[0] else operands[0]
        return _like(node, own[tuple(shared or drawn(own.ndim))], operands)

    return specimen.changed(nodes={node: partial(build, node) for node in group})


def _drawn_slice(rng: RandomState) -> Any:
    """Or now and then one position."""

    def number(options: Sequence[int], absent: float) -> Any:
        return None if (lot := rng.rand()) < absent else pt.lscalar() if lot > 0.85 else pick(options, rng)

    if rng.rand() < 0.2:
        return number((0, 1, -1, -2), 0)
    return slice(number(_BOUNDS, 0.4), number(_BOUNDS, 0.4), number(_STEPS, 0.55))


def _drawn_entry(rng: RandomState) -> Any:
    if (lot := rng.rand()) < 0.45:
        return slice(None) if lot < 0.3 else _drawn_slice(rng)
    positions = rng.randint(-2, 2, pick([(), (2,), (2,), (2,), (1,), (3, 1), (3, 2)], rng))
    return positions if lot < 0.65 else pt.tensor(dtype="int64", shape=positions.shape)
