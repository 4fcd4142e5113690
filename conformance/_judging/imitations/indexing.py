"""Imitations of faults in indexing, reshaping and sorting."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor.tensor.blockwise import Blockwise

from conformance._data.graph import Variable
from conformance._execution.graphs import ops as _ops
from conformance._execution.graphs.releases import indices_of
from conformance._judging.imitations.registry import Computed, imitates, like, made_by, option, with_options


@imitates("AdvancedIncSubtensor")
def duplicates_are_not_ignored(node: Any, *operands: Variable) -> Any:
    return (
        with_options(node, operands, ignore_duplicates=False) if option(node, "ignore_duplicates") else None
    )


@imitates("UnravelIndex")
def unravels_in_c_order(node: Any, *operands: Variable) -> Any:
    return None if option(node, "order") == "C" else with_options(node, operands, order="C")


@imitates("FillDiagonal")
def fills_diagonal_of_each_matrix(node: Any, x: Variable, value: Variable) -> Any:
    steps = pt.arange(pt.minimum(x.shape[-1], x.shape[-2]))
    return x[..., steps, steps].set(value) if x.ndim > 2 else None


@imitates("ExtractDiag")
def diagonal_stays_in_place_of_its_axes(node: Any, x: Variable) -> Any:
    first, second = option(node, "axis1"), option(node, "axis2")
    moves = first + 1 == second < x.ndim - 1 and x.owner and type(node.op).__name__ == "ExtractDiag"
    return pt.moveaxis(node.op(x), -1, first) if moves else None


def _written_at(x: Variable, index: tuple[Variable, ...]) -> list[Variable]:
    """The array and the values of a write at this very index."""
    operands = made_by(x, "AdvancedIncSubtensor")
    return operands[:2] if operands and tuple(operands[2:]) == index else []


@imitates("AdvancedSubtensor")
def read_gives_back_what_was_written(node: Any, x: Variable, *index: Variable) -> Any:
    if not (written := _written_at(x, index)) or not option(x.owner, "set_instead_of_inc"):
        return None
    return like(node, pt.broadcast_to(written[1], tuple(node.op(x, *index).shape)))


@imitates("AdvancedIncSubtensor")
def merged_increments_count_duplicates(node: Any, x: Variable, y: Variable, *index: Variable) -> Any:
    if not (written := _written_at(x, index)):
        return None
    if (
        _ops.core_of(node.op) is not node.op
        or node.op.set_instead_of_inc
        or option(x.owner, "set_instead_of_inc")
    ):
        return None
    return written[0][tuple(indices_of(node, 2))].inc(written[1] + y)


@imitates("Subtensor")
def backward_slice_of_one_starts_at_zero(node: Any, x: Variable, *_: Variable) -> Any:
    def runs_back_from_the_end(sliced: Any) -> bool:
        first = indices_of(sliced, 1)[0]
        return isinstance(first, slice) and first.start is None and getattr(first.step, "data", 1) < 0

    if node.outputs[0].type.shape[:1] != (1,) or len(indices_of(node, 1)) != 1:
        return None
    if runs_back_from_the_end(node):
        return x[:1]
    inner = made_by(x, "Subtensor")
    return inner[0][:1] if inner and inner[0].ndim == x.ndim and runs_back_from_the_end(x.owner) else None


@imitates("xtensor.Stack")
def stacks_in_order_of_input(node: Any, x: Variable) -> Any:
    order = tuple(dim for dim in x.type.dims if dim in node.op.stacked_dims)
    return type(node.op)(node.op.new_dim_name, order)(x) if order != tuple(node.op.stacked_dims) else None


def _argsort_by(node: Any, x: Variable, argsort: Callable[[np.ndarray, int], Any]) -> Variable:
    axis = option(node, "axis")
    axis += node.op.batch_ndim(node) if isinstance(node.op, Blockwise) and axis >= 0 else 0
    return Computed(lambda values: argsort(values, axis), node)(x)


@imitates("ArgSortOp")
def unstable_argsort_of_jax(node: Any, x: Variable) -> Any:
    def argsort(values: np.ndarray, axis: int) -> Any:
        import jax.numpy as jnp

        return jnp.argsort(values, axis=axis, stable=False)

    return _argsort_by(node, x, argsort) if option(node, "kind") == "mergesort" else None


@imitates("ArgSortOp")
def quicksort_of_numba(node: Any, x: Variable) -> Any:
    if option(node, "kind") != "stable":
        return None
    import numba

    quicksort = numba.njit(lambda row: np.argsort(row, kind="quicksort"))
    return _argsort_by(node, x, lambda v, axis: np.apply_along_axis(lambda r: quicksort(r.copy()), axis, v))


@imitates("sparse.DenseFromSparse")
def last_repeated_entry_stays(node: Any, x: Variable) -> Any:
    def assigned(matrix: Any) -> np.ndarray:
        dense, entries = np.zeros(matrix.shape, matrix.dtype), matrix.tocoo()
        dense[entries.row, entries.col] = entries.data
        return dense

    return Computed(assigned, node)(x)


@imitates("AdvancedIncSubtensor")
def set_of_sum_keeps_two_terms(node: Any, x: Variable, y: Variable, *index: Variable) -> Any:
    terms = made_by(y, "Add")
    reads_itself = any(made_by(term, "AdvancedSubtensor")[:1] == [x] for term in terms[:2])
    applies = (
        not isinstance(node.op, Blockwise) and node.op.set_instead_of_inc and len(terms) > 2 and reads_itself
    )
    return node.op(x, terms[0] + terms[1], *index) if applies else None


@imitates("AdvancedSubtensor", "Subtensor")
def increment_is_cast_before_it_is_read(node: Any, x: Variable, *index: Variable) -> Any:
    written = made_by(x, "AdvancedIncSubtensor")
    if not written or isinstance(x.owner.op, Blockwise) or written[0].dtype == written[1].dtype:
        return None
    base, increment, *places = written
    are_constant = all(hasattr(v, "data") for v in (*places, *index))
    return node.op(x.owner.op(base, increment.astype(base.dtype), *places), *index) if are_constant else None


@imitates("AdvancedIncSubtensor", "Sum")
def mask_lines_up_with_last_axes(node: Any, x: Variable, *others: Variable) -> Any:
    def is_one_mask(index: Sequence[Variable]) -> bool:
        return [v.dtype for v in index] == ["bool"]

    if isinstance(node.op, Blockwise):
        return None
    if others:
        y, *index = others
        written = y if node.op.set_instead_of_inc else x + y
        return like(node, pt.where(index[0], written, x)) if is_one_mask(index) and not y.ndim else None
    read = made_by(x, "AdvancedSubtensor")
    applies = is_one_mask(read[1:]) and not node.outputs[0].ndim
    return like(node, pt.where(read[1], read[0], 0).sum()) if applies else None
