"""Ops that make an array from a size."""

import numpy as np
import pytensor.tensor as pt

from conformance import case, each, fixed, floats


@case(
    variants="derivatives int8 bool constant:n batched", expect=lambda x, n: np.broadcast_to(x, (n, len(x)))
)
def alloc(x=floats(4), n=fixed(3, 0, 1)):
    return pt.alloc(x, n, x.shape[0])


@case(variants="strided grad", expect=lambda x: np.broadcast_to(x, (2, len(x), 4)))
def broadcast_column(x=floats(3, 1)):
    return pt.broadcast_to(x, (2, x.shape[0], 4))


@case(variants="float32 uint16 autodiff constant:value", expect=lambda x, value: np.full(x.shape, value))
def full(x=floats(3, 4), value=floats()):
    return pt.full(x.shape, value)


@case(
    variants="reverse",
    raises={"length_one": {"x": [1.5]}, "other_length": {"x": [1.5, 2.5]}},
    without="values shapes",
)
def alloc_from_undeclared_broadcast(x=floats(4)):
    return pt.alloc(x, 3, 4)


@case(
    variants="grad autodiff second forward batched",
    expect=lambda x, dtype: np.stack([x, x]).astype(dtype),
    subject="AllocEmpty",
    without="values",
)
def empty_then_filled(x=floats(4, low=0), dtype=each("float64", "float32", "int16")):
    return pt.empty((2, x.shape[0]), dtype=dtype)[0].set(x.astype(dtype))[1].set(x.astype(dtype))


@case(variants="int32 shape", expect=lambda start, stop, step: np.arange(start, stop, step))
def arange(start=fixed(1, 9, 4), stop=fixed(8, -2, 4), step=fixed(2, -3, 1)):
    return pt.arange(start, stop, step)


@case(variants="shape", expect=lambda start, stop, step: np.arange(start, stop, step))
def arange_of_floats(start=fixed(0.5, 2.0), stop=fixed(2.1, -1.2), step=fixed(0.25, -0.5)):
    return pt.arange(start, stop, step)


@case(expect=lambda x, dtype: np.arange(1, len(x), 2).astype(dtype), without="values sizes")
def arange_to_a_length(x=floats(7), dtype=each("int64", "int8", "float32")):
    return pt.arange(1, x.shape[0], 2, dtype=dtype)


@case(expect=lambda x: np.arange(len(x), 12, 2), without="values sizes")
def arange_from_a_length(x=floats(7)):
    return pt.arange(x.shape[0], 12, 2)


@case(variants="shape", expect=lambda n, m, k, dtype: np.eye(n, m, k, dtype=dtype))
def eye(n=fixed(3, 4, 0, 2), m=fixed(5, 2, 3, 2), k=fixed(1, -1, 0, 4), dtype=each("float64", "int8")):
    return pt.eye(n, m, k, dtype=dtype)


@case(
    variants="autodiff second forward",
    expect=lambda x, k, dtype: np.eye(*x.shape, k, dtype=dtype),
    without="values",
)
def eye_like(x=floats(3, 5), k=each(0, 2, -1), dtype=each("float32", "bool")):
    return pt.eye(x.shape[0], x.shape[1], k, dtype=dtype)


@case(expect=lambda x, k: np.tri(*x.shape, k), without="values", variants="partly_static static autodiff")
def tri(x=floats(3, 5), k=each(1, -1)):
    return pt.tri(x.shape[0], x.shape[1], k)


@case(
    variants="derivatives tied:a:b+reverse",
    expect=lambda a, b, endpoint: np.linspace(a, b, 5, endpoint=endpoint),
    without="values",
)
def linspace(a=floats(), b=floats(), endpoint=each(True, False)):
    return pt.linspace(a, b, 5, endpoint=endpoint)


@case(variants="shape", quick=True, expect=np.bartlett, source="pymc-devs/pytensor#1684")
def bartlett(m=fixed(7, 4, 1, 0)):
    return pt.bartlett(m)


@case(
    variants="autodiff second forward batched",
    quick=True,
    expect=lambda x: np.bartlett(len(x)),
    without="values",
)
def bartlett_to_a_length(x=floats(6)):
    return pt.bartlett(x.shape[0])


@case(expect=lambda a, b, dtype: np.linspace(a, b, 4, retstep=True, dtype=dtype), without="values")
def linspace_and_its_step(a=fixed(0), b=fixed(7), dtype=each("float64", "int64")):
    return pt.linspace(a, b, 4, retstep=True, dtype=dtype)
