"""Shapes, and Ops that change nothing but the shape."""

import numpy as np
import pytensor.tensor as pt

from conformance import case, each, fixed, floats


@case(
    variants="layouts derivatives batched static uint8", expect=lambda x, to: x.reshape(to), without="shapes"
)
def reshape(x=floats(3, 4), to=each((2, -1), (2, 3, 2), (-1,), (1, 12, 1))):
    return x.reshape(to)


@case(variants="autodiff", expect=lambda x: x.reshape(()))
def reshape_to_scalar(x=floats(1, 1)):
    return x.reshape(())


@case(expect=lambda x: x.reshape(x.shape[::-1]), variants="grad")
def reshape_by_own_shape(x=floats(3, 4)):
    return x.reshape((x.shape[1], x.shape[0]))


@case(
    variants="autodiff shape",
    expect=lambda x, rows: x.reshape(rows, -1),
    raises={"no_divisor": {"rows": 5}},
    without="short long_last all_long",
)
def reshape_at_run_time(x=floats(3, 4), rows=fixed(2, 12)):
    return x.reshape((rows, -1))


@case(variants="fortran autodiff", expect=lambda x: x.transpose(2, 0, 1).ravel())
def flatten_a_transpose(x=floats(2, 3, 4)):
    return x.transpose(2, 0, 1).ravel()


@case(variants="layouts derivatives batched bool", expect=lambda x, order: x.transpose(order))
def transpose(x=floats(2, 3, 4), order=each((1, 2, 0), (2, 1, 0))):
    return x.transpose(order)


@case(variants="layouts grad", expect=lambda x: x[:, 0].T[None, :, None])
def drop_move_and_add_axes(x=floats(3, 1, 4)):
    return x.dimshuffle("x", 2, "x", 0)


@case(expect=lambda x: x[None, None], variants="int8 autodiff")
def scalar_to_matrix(x=floats()):
    return x.dimshuffle("x", "x")


@case(variants="autodiff", expect=lambda x: x[0, 0])
def matrix_to_scalar(x=floats(1, 1)):
    return x.squeeze()


@case(variants="autodiff", raises={"two_rows": {"x": np.ones((3, 2))}}, without="values shapes")
def squeeze_unknown_length(x=floats(2, 2)):
    return pt.squeeze(x[1:], 0)


@case(variants="batched", expect=lambda x: np.array(x.shape), without="values")
def shape(x=floats(2, 3, 4)):
    return x.shape


@case(
    variants="batched",
    subject="Shape_i",
    expect=lambda x, dtype: np.array(x.shape[-1], dtype),
    without="values long_last",
)
def length(x=floats(3, 5), dtype=each("int64", "float32", "int8")):
    return x.shape[-1].astype(dtype)


@case(
    variants="autodiff second forward",
    subject="Shape_i",
    expect=lambda x: x / x.shape[0] + x.shape[1] // 2,
    without="values",
)
def lengths_in_arithmetic(x=floats(3, 5)):
    return x / x.shape[0] + x.shape[1] // 2


@case(
    variants="derivatives shape",
    expect=lambda x: x,
    raises={"other_width": {"x": np.ones((3, 5))}},
    without="short long_last all_long",
)
def specify_shape(x=floats(3, 4)):
    return pt.specify_shape(x, (None, 4))


@case(variants="autodiff", expect=lambda x, n: x, raises={"other_length": {"n": 4}}, without="shapes")
def specify_shape_at_run_time(x=floats(3), n=fixed(3)):
    return pt.specify_shape(x, (n,))


@case(
    variants="fortran derivatives shape",
    expect=lambda x: x.reshape(len(x), -1, x.shape[3]),
    since="3.0.0",
    without="short",
)
def join_dims(x=floats(2, 3, 4, 5)):
    return pt.join_dims(x, start_axis=1, n_axes=2)


@case(
    variants="derivatives shape batched",
    expect=lambda x: x.reshape(len(x), 2, 3),
    since="3.0.0",
    without="short long_last all_long",
)
def split_dims(x=floats(4, 6)):
    return pt.split_dims(x, shape=(2, 3), axis=1)


@case(variants="layouts derivatives batched", expect=lambda x: x)
def contiguous(x=floats(3, 4)):
    return pt.extra_ops.cpu_contiguous(x)


@case(
    variants="int8 autodiff second forward batched",
    expect=lambda x: -x,
    subject="ScalarFromTensor TensorFromScalar",
    without="extreme",
)
def through_a_scalar(x=floats()):
    return pt.tensor_from_scalar(-pt.scalar_from_tensor(x))
