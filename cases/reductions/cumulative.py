"""Running sums and products, and differences."""

import numpy as np
import pytensor.tensor as pt

from conformance import case, each, floats

MLX_REPORT = "pymc-devs/pytensor#1684"


@case(
    quick="grad int64",
    variants="layouts batched float32 int8 uint8 batched+int16 reverse",
    expect=lambda x, axis: np.cumsum(x, axis, dtype=x.dtype),
    source=MLX_REPORT,
)
def cumsum(x=floats(3, 5), axis=each(1, None)):
    return pt.cumsum(x, axis)


@case(
    quick=True,
    variants="derivatives batched float32 int16 shape",
    expect=lambda x, axis: np.cumprod(x, axis, dtype=x.dtype),
    without="extreme",
    source=MLX_REPORT,
)
def cumprod(x=floats(3, 5), axis=each(0, -1)):
    return pt.cumprod(x, axis)


@case(variants="autodiff", expect=lambda x, op, axis: getattr(np, op)(x, axis), without="extreme")
def along_three_axes(x=floats(2, 3, 4), op=each("cumsum", "cumprod"), axis=each(0, 1, -1)):
    return getattr(pt, op)(x, axis)


@case(variants="autodiff", expect=lambda x, op: getattr(np, op)(x), without="extreme")
def along_a_vector(x=floats(6), op=each("cumsum", "cumprod")):
    return getattr(pt, op)(x, 0)


@case(quick=True, variants="grad uint8 reverse", expect=lambda x, n: np.diff(x, n, axis=0), source=MLX_REPORT)
def diff(x=floats(5, 3), n=each(1, 2)):
    return pt.diff(x, n, axis=0)
