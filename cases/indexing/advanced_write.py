"""set_subtensor and inc_subtensor with slices, integers and index arrays mixed.

A set gets unique indices, because the order of repeated writes is not promised.
"""

import numpy as np
import pytensor.tensor as pt

from conformance import booleans, case, each, floats, indices

MLX_REPORT = "pymc-devs/pytensor#2387"


def after_set(x, place, y):
    x[place] = y
    return x


def after_inc(x, place, y):
    np.add.at(x, place, y)
    return x


@case(
    variants="autodiff",
    quick=True,
    expect=lambda x, y: after_set(x, np.s_[:, :3], y),
    without="short all_long",
    source=MLX_REPORT,
)
def set_columns_by_list(x=floats(6, 6, dtype="float32"), y=floats(6, 3, dtype="float32")):
    return pt.set_subtensor(x[:, [0, 1, 2]], y)


@case(
    quick=True,
    variants="derivatives batched int16 constant:i",
    expect=lambda x, y, i: after_set(x, i, y.T),
    source=MLX_REPORT,
)
def set_rows_from_transpose(x=floats(5, 4), y=floats(4, 3), i=indices(3, into=5, unique=True)):
    return x[i, :].set(y.T)


@case(
    quick="grad",
    variants="layouts batched batched:y int32 bool float32:y constant:i",
    expect=lambda x, y, i: after_inc(x, np.s_[:, i], y),
    without="empty",
    source=MLX_REPORT,
)
def inc_columns(x=floats(4, 5), y=floats(4, 3), i=indices(3, into=5)):
    return x[:, i].inc(y)


@case(quick=True, expect=lambda x, y, i: x, without="values shapes")
def inc_columns_of_no_rows(x=floats(0, 5), y=floats(0, 3), i=indices(3, into=5)):
    return x[:, i].inc(y)


@case(variants="grad int64 uint8:i static batched+int32:y int8:i", expect=lambda x, y, i: after_inc(x, i, y))
def inc_vector(x=floats(5), y=floats(7), i=indices(7, into=5)):
    return x[i].inc(y)


@case(variants="grad", expect=lambda x, y, i: after_inc(x, i, y))
def inc_rows_by_one_row(x=floats(5, 4), y=floats(4), i=indices(3, into=5)):
    return x[i].inc(y)


@case(variants="grad constant:y", expect=lambda x, y, i: after_set(x, i, y))
def set_rows_to_scalar(x=floats(5, 4), y=floats(), i=indices(3, into=5)):
    return x[i].set(y)


@case(
    quick=True, variants="grad", expect=lambda x, y, i: after_set(x, np.s_[1, :, i], y), without="unit empty"
)
def set_integer_slice_array(x=floats(2, 4, 5), y=floats(3, 4), i=indices(3, into=5, unique=True)):
    return x[1, :, i].set(y)


@case(
    quick=True,
    variants="grad",
    expect=lambda x, y, i: after_inc(x, np.s_[1::2, i, -1], y),
    without="unit empty empty_last long all_long",
)
def inc_slice_array_integer(x=floats(5, 6, 4), y=floats(2, 3), i=indices(3, into=6)):
    return x[1::2, i, -1].inc(y)


@case(
    variants="batched:y autodiff", expect=lambda x, y, i, j: after_inc(x, (i[:, None], j), y), without="short"
)
def inc_column_and_row_of_indices(x=floats(4, 5), y=floats(3, 3), i=indices(3, into=4), j=indices(3, into=5)):
    return x[i[:, None], j].inc(y)


@case(variants="grad batched", expect=lambda x, y, i, j: after_inc(x, np.s_[i, :, j], y))
def inc_arrays_around_slice(x=floats(3, 2, 5), y=floats(4, 2), i=indices(4, into=3), j=indices(4, into=5)):
    return x[i, :, j].inc(y)


@case(variants="grad", expect=lambda x, y, i, j: after_set(x, np.s_[:, i, j], y))
def set_pairs(x=floats(2, 4, 5), y=floats(2, 3), i=indices(3, into=4, unique=True), j=indices(3, into=5)):
    return x[:, i, j].set(y)


@case(variants="grad", expect=lambda x, y, i, j: after_inc(x, (i[:, None], j), y))
def inc_outer_product(x=floats(4, 5), y=floats(3, 2), i=indices(3, into=4), j=indices(2, into=5)):
    return x[i[:, None], j].inc(y)


@case(variants="autodiff", expect=lambda x, y, i: after_inc(x, i, y))
def inc_by_matrix_of_indices(x=floats(5, 4), y=floats(2, 3, 4), i=indices(2, 3, into=5)):
    return x[i].inc(y)


@case(variants="autodiff", expect=lambda x, y, i: after_set(x, np.s_[:, i], x[:, i] + y))
def inc_ignoring_duplicates(x=floats(4, 5), y=floats(4, 1), i=indices(3, into=5)):
    return pt.inc_subtensor(x[:, i], y, ignore_duplicates=True)


@case(
    variants="grad constant:mask reverse constant:y",
    expect=lambda x, y, mask, mode: (after_set if mode == "set" else after_inc)(x, mask, y),
)
def by_mask(x=floats(4, 3), y=floats(), mask=booleans(4, 3), mode=each("set", "inc")):
    return getattr(x[mask], mode)(y)


@case(expect=lambda x, y, mask: after_inc(x, np.s_[:, mask], y), variants="constant:mask autodiff")
def inc_masked_columns(x=floats(4, 5), y=floats(4, 1), mask=booleans(5)):
    return x[:, mask].inc(y)
