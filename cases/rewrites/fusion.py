"""Compositions that fusion, indexing and in-place rewrites act on. The referee is the graph as written."""

import numpy as np
import pytensor.tensor as pt

from conformance import booleans, case, each, fixed, floats, indices, integers, matrices

FINITE = "nan infinite extreme large"


@case(variants="fortran grad reverse", without=FINITE)
def gather_into_elementwise(
    x=floats(5, 6), i=indices(4, into=5), place=each("rows", "columns", "sliced", "stepped")
):
    return 2 * pt.exp({"rows": x[i], "columns": x.T[:, i], "sliced": x.T[1:, i], "stepped": x[i, ::2]}[place])


@case(variants="grad", without=FINITE)
def gather_by_column_of_indices(x=floats(4, 3), i=indices(4, into=3)):
    return pt.exp(pt.take_along_axis(x, i[:, None], axis=1))


@case(variants="reverse", without=FINITE)
def masked_gather_by_two_indices(
    x=floats(4, 5), keep=booleans(6, 3), i=indices(6, into=4), j=indices(6, 3, into=5)
):
    return pt.where(keep, x[i[:, None], j], 0.0)


@case(variants="reverse", samples={"one_row": {"i": [2]}}, without=FINITE)
def gather_by_indices_that_broadcast(x=floats(4, 5), i=indices(3, into=4), j=indices(3, into=5)):
    return 2 * x[i, j]


# Between fused Ops, no array holds a value to its dtype.
@case(without="shapes")
def of_booleans(
    x=booleans(12),
    y=booleans(12),
    build=each(
        sum_compared=lambda x, y: (x + y) > x,
        product_inverted=lambda x, y: ~(x * y),
        inverse_compared=lambda x, y: ~x > y,
    ),
):
    return build(x, y)


@case(variants="constant:rows reverse", without=f"{FINITE} shapes")
def gather_then_reshape(x=floats(5), i=indices(3, 4, into=5), rows=fixed(2, 4)):
    return pt.exp(x[i.ravel()].reshape((rows, -1)))


@case(variants="grad", without=FINITE)
def gathers_with_broadcast(
    x=floats(5, 3), y=floats(6), z=floats(3), i=indices(4, into=5), j=indices(4, into=6)
):
    return x[i] * y[j, None] + z


@case(variants="reverse", without=FINITE)
def elementwise_into_scatter(
    x=floats(5, 3), y=floats(4, 3), i=indices(4, into=5, unique=True), mode=each("inc", "set")
):
    return getattr(x[i], mode)(pt.sin(y) * 2)


@case(variants="reverse", without=FINITE)
def gather_into_scatter_of_the_same_array(x=floats(5), i=indices(6, into=5), j=indices(6, into=5)):
    doubled = 2 * x
    return doubled[i].inc(pt.sin(doubled[j]))


@case(variants="reverse", without=FINITE)
def broadcast_elementwise_into_scatter(x=floats(5, 3), y=floats(3), i=indices(4, into=5)):
    return x[i].inc(pt.exp(y))


@case(variants="reverse", without=FINITE)
def sum_with_a_write_into_zeros(x=floats(5), y=floats(), i=indices(4, into=5), mode=each("set", "inc")):
    return x + getattr(pt.zeros(x.shape)[i], mode)(y)


@case(
    variants="reverse",
    samples={"written_twice": {"y": [10.0, 20, 10], "i": [1, 3, 1]}},
    without="values repeated",
)
def sum_with_a_vector_written_into_zeros(x=floats(5), y=floats(3), i=indices(3, into=5)):
    return x + pt.zeros(x.shape)[i].set(y)


@case(variants="reverse", without=FINITE)
def read_of_a_write(x=floats(5), y=floats(), i=indices(4, into=5), mode=each("set", "inc")):
    return getattr(x[i], mode)(y)[i]


@case(variants="reverse", without=FINITE)
def write_of_a_write(
    x=floats(5), y=floats(), i=indices(4, into=5), first=each("set", "inc"), second=each("set", "inc")
):
    return getattr(getattr(x[i], first)(y)[i], second)(2 * y)


@case(variants="static reverse", cross=True, without="values")
def slice_of_slice(
    x=floats(9),
    pair=each(
        forward=np.s_[1:-1, 2::2],
        backward=np.s_[::-1, 1:4],
        twice_backward=np.s_[7:1:-2, ::-1],
        integer=np.s_[2::3, -1],
    ),
):
    return x[pair[0]][pair[1]]


@case(variants="reverse", without="values")
def run_time_slice_of_slice(x=floats(9), a=fixed(1, -3, 7, 0), b=fixed(-2, 20, 2, 0)):
    return x[a:][:b], x[:b][a:], x[a:b][::-1]


@case(variants="static", without=f"{FINITE} shapes")
def index_of_result(
    x=floats(4, 5),
    y=floats(5),
    build=each(
        elementwise=lambda x, y: (pt.exp(x) + y)[1:, -2],
        reduction=lambda x, y: x.sum(0)[::-2],
        transpose=lambda x, y: x.T[1, :2],
        dot=lambda x, y: (x @ x.T)[1:, 2],
        softmax=lambda x, y: pt.special.softmax(x, axis=1)[1:, 2],
        join=lambda x, y: pt.concatenate([x, y[None]])[-2:, 1],
        alloc=lambda x, y: pt.broadcast_to(y, (3, 5))[1:, ::-2],
        vector=lambda x, y: pt.stack([y[0], x[1, 1], y[3]])[::-2],
        expanded=lambda x, y: y[None, :, None][0, 1:],
        shape=lambda x, y: pt.concatenate([x[1:], x[::-3]]).shape[0] + x[:, -7:3].shape[1],
    ),
):
    return build(x, y)


@case(variants="int8 float32", without=FINITE)
def reduction_of_result(
    x=floats(4, 5),
    s=floats(),
    build=each(
        scaled=lambda x, s: (s * x).sum(0),
        scaled_product=lambda x, s: (s * x).prod(1),
        divided=lambda x, s: (x / (abs(s) + 1)).sum(),
        fused=lambda x, s: pt.sin(x + s).sum(),
        chained=lambda x, s: x.max(0).max(),
        negated=lambda x, s: -pt.max(-x, 1),
        joined=lambda x, s: pt.stack([x, x * s, -x]).sum(0),
        joined_max=lambda x, s: pt.stack([x, x * s, -x]).max(0),
        broadcast=lambda x, s: pt.full(x.shape, s).sum(1),
        broadcast_product=lambda x, s: pt.full(x.shape, s).prod(0),
        vector=lambda x, s: pt.stack([s, s * 2, x.sum()]).sum(),
        two_ways=lambda x, s: [pt.exp(x).sum(0), pt.exp(x).max(1), pt.exp(x)],
    ),
):
    return build(x, s)


@case(variants="layouts reverse", without=FINITE)
def in_place_on_a_transposed_view(x=floats(4, 4)):
    y = pt.exp(x)
    return y + y.T, y[::-1] * y


@case(variants="reverse", without="values shapes")
def in_place_on_a_solution(a=matrices(4, 4), b=floats(4)):
    return pt.exp(pt.linalg.solve(a, 2 * b, b_ndim=1))


@case(variants="reverse", without=FINITE)
def narrowed_then_added(x=floats(6), y=floats(6)):
    return x.astype("float32") + y


@case(without="values shapes")
def angle_of_a_cast(x=booleans(6), y=integers(6, dtype="int8")):
    return pt.arctan2(x.astype("int8"), y)


@case(variants="batched", without="values shapes")
def of_structured_matrices(
    a=matrices(4, 4, kind="positive_definite"),
    v=floats(4, low=0.5),
    build=each(
        inverse_times=lambda a, v: pt.linalg.inv(a) @ v,
        times_inverse=lambda a, v: a.T @ pt.linalg.inv(a + v),
        inverse_twice=lambda a, v: pt.linalg.inv(pt.linalg.inv(a + v)),
        inverse_of_diagonal=lambda a, v: pt.linalg.inv(pt.eye(4) * v),
        det_of_diagonal=lambda a, v: pt.linalg.det(pt.diag(-v) * 2),
        det_beside_cholesky=lambda a, v: pt.linalg.det(a) + pt.linalg.cholesky(a),
        log_abs_det=lambda a, v: pt.log(abs(pt.linalg.det(v - a))),
        det_of_blocks=lambda a, v: pt.linalg.det(pt.linalg.block_diag(a, -a[:3, :3])),
        det_of_kron=lambda a, v: pt.linalg.det(pt.linalg.kron(a[:2, :2], -a[1:, 1:])),
        diagonal_of_kron=lambda a, v: pt.diagonal(pt.linalg.kron(a[:2, :3], a[1:, 2:])),
        blocks_times_vector=lambda a, v: pt.linalg.block_diag(a[:1, :3], a[2:, :1]) @ v,
        solve_with_factor=lambda a, v: pt.linalg.solve(pt.linalg.cholesky(a).T, v),
        cholesky_of_product=lambda a, v: pt.linalg.cholesky((a + v) @ (a + v).T),
        cholesky_of_diagonal=lambda a, v: pt.linalg.cholesky(pt.eye(4) * v),
    ),
):
    return build(a, v)


@case(variants="reverse", without=FINITE)
def elementwise_into_scatter_on_a_later_axis(x=floats(2, 3, 5), y=floats(4), i=indices(4, into=5)):
    return x[:, :, i].inc(pt.exp(y))


@case(reference_only=True)
def sum_of_one_fused_result(x=floats(3, 4)):
    """C's reduction takes in an Elemwise of one operand, but not one that has a second result."""
    shared = pt.tanh(x)
    return pt.sin(shared).sum(axis=0), pt.cos(shared)
