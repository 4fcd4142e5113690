"""Reductions over any set of axes."""

import numpy as np
import pytensor.scalar as ps
import pytensor.tensor as pt
from pytensor.tensor.elemwise import CAReduce

from conformance import booleans, case, each, floats, integers

AXES = each(1, None, (0, 2), -1, 0, ())
FEWER_AXES = each(1, None, (0, 2))
# PyTensor accumulates narrow types widely; so does the expectation.
WIDE = {"b": "int64", "i": "int64", "u": "uint64", "f": "float64", "c": "complex128"}


@case(
    variants="layouts derivatives batched static float32 int8 uint8 bool int64 complex128 batched+uint8",
    expect=lambda x, axis: x.sum(axis, dtype=WIDE[x.dtype.kind]),
)
def sum(x=floats(3, 4, 5), axis=AXES):
    return x.sum(axis)


@case(variants="reverse", quick=True, expect=lambda x: x.sum(1))
def sum_of_float32(x=floats(3, 5, dtype="float32")):
    return x.sum(1)


@case(
    variants="reverse",
    expect=lambda x: x.sum(1),
    without="values shapes",
    samples={"absorbed": {"x": [[2.0**24, 1, 1, 1, 1, -(2.0**24)]] * 2}},
    stable=True,
)
def sum_accumulates_in_float64(x=integers(2, 6, dtype="float32", low=1, high=9)):
    return x.sum(1)


@case(expect=lambda x, dtype: x.sum(0).astype(dtype), without="extreme")
def sum_to_dtype(x=integers(3, 4, dtype="int16"), dtype=each("int8", "float32")):
    return x.sum(0, dtype=dtype, acc_dtype="int64" if dtype == "int8" else "float64")


@case(expect=lambda x: x.sum(0, keepdims=True), variants="grad")
def sum_keeping_dims(x=floats(3, 1, 4)):
    return x.sum(0, keepdims=True)


@case(variants="autodiff", expect=np.sum)
def sum_of_long_vector(x=floats(3000)):
    return x.sum()


@case(
    variants="fortran grad batched float32 int8 bool autodiff reverse",
    expect=lambda x, axis: x.prod(axis, dtype=WIDE[x.dtype.kind]),
    without="extreme",
)
def prod(x=floats(2, 3, 4), axis=FEWER_AXES):
    return x.prod(axis)


@case(variants="grad", expect=lambda x: x.prod(0), without="zeros")
def prod_promised_no_zeros(x=floats(3, 4)):
    return pt.prod(x, 0, no_zeros_in_input=True)


@case(
    variants="shape batched",
    subject="ProdWithoutZeros MulWithoutZeros",
    samples={"one_zero": {"x": [[2.0, 0, 3], [1.5, 2, -1]]}, "two_zeros": {"x": [[0, 0, 3.0], [0, 2, -1]]}},
    expect=lambda x: np.stack([np.delete(x, n, 1).prod(1) for n in range(x.shape[1])], 1),
    without="values shapes",
)
def gradient_of_prod_with_zeros(x=floats(2, 3)):
    return pt.grad(x.prod(1).sum(), x)


@case(
    variants="layouts derivatives batched float32 int8 uint8 int64 bool",
    expect=lambda x, axis: x.max(axis),
    samples={"all_negative": {"x": -1.0 - np.arange(60).reshape(3, 4, 5)}},
)
def max(x=floats(3, 4, 5), axis=AXES):
    return x.max(axis)


@case(variants="grad int8 uint8 uint64 bool shape", expect=lambda x, axis: x.min(axis))
def min(x=floats(3, 4, 5), axis=FEWER_AXES):
    return x.min(axis)


@case(variants="int8 shape batched", cross=True, without="extreme", since="3.4.1")
def extreme_with_initial(x=integers(3, 4), reduce=each("min", "max")):
    return getattr(pt, reduce)(x, axis=0, initial=np.inf if reduce == "min" else -np.inf)


@case(raises={"no_rows": {"x": np.ones((0, 3))}}, without="values shapes")
def extreme_of_nothing(x=floats(2, 3), reduce=each(max=pt.max, min=pt.min, argmax=pt.argmax)):
    return reduce(x, axis=0)


@case(
    variants="float64:x int8:x batched shape",
    expect=lambda x, axis: x.all(axis),
    samples={"mostly": {"x": np.arange(24).reshape(2, 3, 4) != 7}},
)
def all(x=booleans(2, 3, 4), axis=FEWER_AXES):
    return x.all(axis)


@case(
    variants="float64:x uint8:x fortran shape batched",
    expect=lambda x, axis: x.any(axis),
    samples={"rarely": {"x": np.arange(24).reshape(2, 3, 4) == 7}},
)
def any(x=booleans(2, 3, 4), axis=FEWER_AXES):
    return x.any(axis)


@case(
    variants="int8 uint64 bool shape batched",
    cross=True,
    expect=lambda x, op: getattr(np, f"bitwise_{op}").reduce(x, 1),
    subject="CAReduce",
)
def bitwise(x=integers(4, 3, dtype="uint8"), op=each("and", "or", "xor")):
    return CAReduce({"and": ps.and_, "or": ps.or_, "xor": ps.xor}[op], axis=(1,))(x)


@case(variants="grad float32 int8 static", expect=lambda x, axis: x.mean(axis), without="empty empty_last")
def mean(x=floats(3, 4), axis=each(0, None)):
    return x.mean(axis)


@case(variants="reverse int16", expect=lambda x, ddof: x.var(1, ddof=ddof), without="short infinite")
def var(x=floats(3, 5), ddof=each(0, 1)):
    return x.var(1, ddof=ddof)


@case(variants="grad", cross=True, without="shapes")
def extreme_of_equal_terms(x=floats(4), op=each("max", "min")):
    """The terms tie wherever x lies, so the result is smooth."""
    return getattr(pt.stack([x, x, x]), op)(0)


@case(expect=lambda x: x.transpose(5, 1, 2, 3, 4, 0).sum((0, 2)), without="values shapes sizes")
def sum_of_six_turned_axes(x=floats(2, 3, 2, 2, 3, 4)):
    """Numba has one loop nest for all orders of so many axes."""
    return pt.sum(x.transpose(5, 1, 2, 3, 4, 0), axis=(0, 2))
