"""Searchsorted, unique and the positions of extremes."""

import numpy as np
import pytensor.tensor as pt

from conformance import case, each, fixed, floats, integers

MLX_REPORT = "pymc-devs/pytensor#1684"
EDGES = [-2.0, -0.5, 0.0, 0.5, 0.5, 2.0]


@case(
    quick=True,
    variants="strided float32:v int8:v batched:v",
    expect=lambda v, table, side: np.searchsorted(table, v, side),
    source=MLX_REPORT,
)
def searchsorted(v=floats(12), table=fixed(EDGES, [1.0, 1.0], []), side=each("left", "right")):
    return pt.searchsorted(table, v, side)


@case(variants="shape", expect=lambda v, table: np.searchsorted(table, v))
def searchsorted_of_matrix(v=floats(3, 4), table=fixed(EDGES)):
    return pt.searchsorted(table, v)


@case(expect=lambda v, table, sorter, side: np.searchsorted(table, v, side, sorter))
def searchsorted_with_sorter(
    v=floats(12), table=fixed([0.5, -2.0, 2.0, 0.0]), sorter=fixed([1, 3, 0, 2]), side=each("left", "right")
):
    return pt.searchsorted(table, v, side, sorter)


@case(quick=True, variants="int8 bool", expect=np.unique, source=MLX_REPORT)
def unique(x=floats(3, 4)):
    return pt.unique(x)


@case(variants="shape", expect=lambda x, extra: np.unique(x, **{f"return_{extra}": True}))
def unique_with_extra(x=integers(12, low=-3, high=3), extra=each("index", "inverse", "counts")):
    return pt.unique(x, **{f"return_{extra}": True})


@case(variants="shape", expect=lambda x, axis: np.unique(x, True, True, True, axis), without="short")
def unique_along_axis(x=integers(6, 2, low=0, high=1), axis=each(0, -1)):
    return pt.unique(x, True, True, True, axis)


@case(variants="layouts batched int8 uint8 bool float32", expect=lambda x, axis: np.argmax(x, axis))
def argmax(x=floats(3, 4, 5), axis=each(1, None, -1, 0)):
    return pt.argmax(x, axis)


@case(
    variants="shape",
    expect=lambda x: np.argmax(x.transpose(1, 0, 2).reshape(x.shape[1], -1), 1),
    without="short",
)
def argmax_of_two_axes(x=floats(3, 4, 5)):
    return pt.argmax(x, (0, 2))


@case(variants="int8 uint8 bool", expect=lambda x: np.argmin(x, 0, keepdims=True))
def argmin(x=floats(4, 5)):
    return pt.argmin(x, 0, keepdims=True)


@case(
    expect=lambda x, xp, fp: np.interp(x, xp, fp),
    without="nan infinite extreme",
    variants="grad:x autodiff second forward",
)
def interp(x=floats(9), xp=fixed([-2.0, -0.5, 1.0, 2.5]), fp=floats(4)):
    return pt.interp(x, xp, fp)
