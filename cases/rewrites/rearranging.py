"""Indexing, joining and reshaping of results, where rewrites move or cancel them."""

import numpy as np
import pytensor.scalar as ps
import pytensor.tensor as pt
from pytensor.graph.replace import graph_replace
from pytensor.tensor.shape import Shape_i

from conformance import booleans, case, each, fixed, floats, indices

FINITE = "nan infinite extreme large"
# Constant indices hold for one length only.
AS_GIVEN = "values shapes"


@case(variants="grad", without=f"{FINITE} empty empty_last")
def of_a_broadcast(x=floats(4), s=floats(), n=fixed(3, 1)):
    rows, flat = pt.alloc(x, n, x.shape[0]), pt.alloc(s, x.shape[0])
    return (
        pt.cumsum(rows, 0),
        pt.cumprod(rows / 2, 1),
        pt.cumsum(x[None], 0),
        pt.alloc(pt.alloc(s, x.shape[0]), n, x.shape[0]),
        pt.specify_shape(flat, x.shape) * x,
    )


@case(variants="reverse", without=FINITE)
def ordered_broadcast(x=floats(4), n=fixed(3, 1, 0)):
    rows = pt.alloc(x, n, x.shape[0])
    return (
        pt.sort(rows, 1),
        pt.sort(rows, 0),
        pt.argsort(rows, 0, stable=True),
        pt.sqr(pt.sort(x / 2)[::-1]).sum(),
    )


@case(variants="batched", without=f"{FINITE} shapes")
def distinct_values(
    x=floats(3),
    n=fixed(2, 0),
    build=each(
        scalar=lambda x, n: [pt.unique(x[0]), pt.unique(pt.repeat(x, np.array([2, 1, 3])))],
        left_out=lambda x, n: [pt.unique(pt.repeat(x, pt.stack([1, n, 2]))), pt.unique(pt.alloc(x, n, 3))],
    ),
):
    return build(x, n)


@case(variants="grad", without=FINITE)
def joined_pieces(x=floats(6), s=floats()):
    return (
        pt.concatenate([x[:2], x[2:]]),
        pt.concatenate([x[-5:-2], x[-2:]]),
        pt.concatenate([x[3:1], x[1:5], x[:1]]),
        pt.concatenate([x, x, x]),
        pt.concatenate([pt.stack([s, 2 * s]), pt.stack([-s, s])]),
        pt.concatenate([x[1:], pt.zeros(0)]),
        pt.split(pt.sin(x), [x.shape[0]], n_splits=1),
    )


@case(variants="reverse", without=f"{FINITE} empty empty_last")
def reshaped_twice(x=floats(4, 6)):
    rows, columns = x.shape
    return (
        x.reshape((columns, rows)).reshape((-1,)),
        pt.exp(x).reshape((columns, rows)),
        x.T[:, None].reshape((rows, columns)),
        x[:, None].reshape((columns, rows)),
        x.T.copy(),
    )


@case(variants="static reverse", without=AS_GIVEN)
def declared_shapes(x=floats(4, 3), y=floats(3)):
    unknown = pt.dmatrix()
    return (
        pt.specify_shape(pt.specify_shape(x, (4, None)), (None, 3)) * y,
        pt.specify_shape(pt.exp(x) + y, (4, 3)),
        pt.specify_shape(x[1].inc(y), (4, 3)),
        graph_replace(pt.einsum("ij,j,kj->ik", unknown, y, unknown), {unknown: x}, strict=False),
        Shape_i(1)(x),
    )


@case(
    variants="reverse batched",
    raises={"other_rows": {"rows": 5}, "other_columns": {"columns": 2}},
    without=AS_GIVEN,
)
def declared_twice_at_run_time(x=floats(4, 3), rows=fixed(4), columns=fixed(3)):
    return pt.specify_shape(pt.specify_shape(x, (rows, None)), (None, columns))


@case(variants="grad tied:x:y+reverse", without=FINITE)
def slice_of_a_gather(x=floats(5, 3), y=floats(5, 3), i=indices(4, into=5)):
    return x[i][1:], y[i][:, ::2]


@case(variants="grad", without=FINITE)
def index_into_an_axis_of_one(x=floats(1, 3), y=floats(4, 3), i=indices(4, into=1), j=indices(4, into=3)):
    return x[i], x[i, j], x[i].inc(y)


@case(variants="static reverse", without=AS_GIVEN)
def at_constant_indices(x=floats(6), y=floats(3), a=floats(4, 3)):
    some, others = np.array([4, 0, 2]), np.array([2, 3, 0])
    doubled = 2 * x
    return (
        x[some].set(y)[others],
        x[some].inc(y)[1:5],
        doubled[some].set(doubled[some] + y),
        pt.sin(x) + pt.zeros(x.shape)[some].set(y),
        (a @ a.T)[np.array([3, 0, 1])],
        pt.diagonal(a.T @ a, offset=1),
        pt.as_tensor(np.zeros(6))[1:4].inc(y),
    )


@case(variants="reverse", without=AS_GIVEN)
def slice_past_the_end_of_a_write(x=floats(6), y=floats(3)):
    return x[np.array([4, 0, 2])].set(y)[:10]


@case(variants="reverse", without=f"{FINITE} shapes")
def after_a_write_of_a_vector(
    x=floats(5),
    y=floats(4),
    i=indices(4, into=5),
    build=each(
        read=lambda x, y, i: x[i].set(y)[i],
        written=lambda x, y, i: x[i].inc(y, ignore_duplicates=True)[i].inc(y / 2, ignore_duplicates=True),
    ),
):
    return build(x, y, i)


@case(variants="reverse", without=AS_GIVEN)
def slice_of_one_element(x=floats(5), a=floats(3, 4), step=each(forward=1, backward=-1)):
    x, a = pt.specify_shape(x, 5), pt.specify_shape(a, (3, 4))
    return x[::step][:1].squeeze(), a[:: 3 * step].sum(0)


@case(variants="reverse batched", without="values")
def diagonal_of_a_result(
    x=floats(4, 4, 3),
    n=fixed(4),
    build=each(
        last_axes=lambda x, n: [
            pt.diagonal(pt.exp(x), 1, 1, 2),
            pt.diagonal(2 * x, -1, 0, 2),
            pt.diagonal(pt.diag(x.ravel()[:5], 1), 1),
            pt.diagonal(pt.eye(n, k=1), -1),
        ],
        first_axes=lambda x, n: pt.diagonal(2 * x),
        past_the_corner=lambda x, n: pt.diagonal(pt.eye(n), 5),
    ),
):
    return build(x, n)


@case(variants="reverse", without=AS_GIVEN)
def indices_that_look_regular(
    x=floats(2, 3, 5),
    keep=booleans(2, 3),
    build=each(
        cyclic=lambda x, keep: x[0, :, :3][np.arange(3) - 1, np.arange(3)],
        after_a_mask=lambda x, keep: x[keep, :3],
    ),
):
    return build(pt.specify_shape(x, (2, 3, 5)), keep)


@case(variants="reverse", without="values shapes")
def index_computed_as_a_scalar(x=floats(5), n=fixed(3, 0)):
    return x[pt.tensor_from_scalar(ps.add(pt.scalar_from_tensor(n), np.int64(-1)))]


@case(variants="reverse", without=AS_GIVEN)
def index_of_a_narrowed_sum(x=floats(4, 3)):
    return x.sum(0, dtype="float32")[1]


@case(variants="float32:x float32:y int32:x+int8:y reverse", without=AS_GIVEN)
def read_back_in_the_dtype_of_the_array(x=floats(6), y=floats(3), stop=fixed(3)):
    at = np.array([4, 0, 2])
    return x[:stop].inc(y)[:stop], x[1:4].set(y)[1:4], x[at].set(y)[at], x[at].inc(y)[at[::-1]]


@case(variants="static reverse", without=AS_GIVEN)
def write_into_zeros_that_broadcast(a=floats(4, 3), y=floats(3), s=floats()):
    first = np.array([0])
    return (
        a + pt.zeros((1, 3))[first].set(y),
        y + pt.zeros(1)[first].inc(s),
        a + pt.zeros(3)[1:].set(s),
        y + pt.zeros((4, 3))[np.array([3, 1])].inc(s),
    )


@case(variants="static reverse", without=AS_GIVEN)
def write_of_what_was_read(a=floats(3, 3), b=floats(3, 3), y=floats(3)):
    """Only a read of the same positions, each once, may turn such a write into an increment."""
    order, twice = np.array([2, 0, 1]), np.array([1, 1, 0])
    return (
        a[:, order].set(a[:, order] + b),
        a[order].set(a[:, order] + b),
        a[twice, order].set(a[twice, order] + y),
        a[twice, twice].set(a[twice, twice] + y[0]),
        a[1:].set(a[:-1] + y),
    )


@case(variants="static reverse", without=AS_GIVEN)
def at_constant_masks(x=floats(5), y=floats(3)):
    written, read = np.array([1, 0, 1, 0, 1], bool), np.array([0, 1, 1, 0, 1], bool)
    return x[written].set(y)[read], x[written].inc(y)[np.array([4, 1])], x[np.array([3, 2, 0])].set(y)[read]


@case(variants="reverse", without="values empty empty_last")
def index_past_axes_of_one(x=floats(1, 4, 1, 3, 1), y=floats(4, 3)):
    spread = pt.expand_dims(y, (0, 2, 3))
    return (
        x.squeeze()[:, -1],
        x.squeeze((0, 2))[1:, 0],
        x.squeeze((-1, 0))[-1, :, ::-1],
        spread[0, :, 0, :, -1],
        (spread * x.dimshuffle(0, 1, 2, 4, 3))[:, 1:, :, 0],
    )
