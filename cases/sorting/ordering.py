"""Sort and argsort."""

import numpy as np
import pytensor.tensor as pt

from conformance import case, each, floats

MLX_REPORT = "pymc-devs/pytensor#1684"


@case(
    quick="int32",
    variants="layouts derivatives batched static float32 uint8 bool batched+int8 shape",
    expect=lambda x, axis: np.sort(x, axis),
    source=MLX_REPORT,
)
def sort(x=floats(3, 5), axis=each(-1, 0)):
    return pt.sort(x, axis)


@case(expect=lambda x, axis: np.sort(x, axis), variants="reverse")
def sort_of_three_axes(x=floats(2, 4, 3), axis=each(1, None)):
    return pt.sort(x, axis)


@case(variants="autodiff", expect=lambda x, kind: np.sort(x, kind=kind))
def sort_kinds(x=floats(9), kind=each("stable", "mergesort", "heapsort")):
    return pt.sort(x, kind=kind)


# The default kind leaves the order of ties open.
@case(
    quick="float32",
    variants="layouts batched int16 shape",
    expect=lambda x, axis: np.argsort(x, axis),
    without="values",
    source=MLX_REPORT,
)
def argsort(x=floats(3, 5), axis=each(-1, 0)):
    return pt.argsort(x, axis)


@case(expect=lambda x, axis: np.argsort(x, axis), without="values")
def argsort_of_three_axes(x=floats(2, 4, 3), axis=each(1, None)):
    return pt.argsort(x, axis)


@case(variants="uint8 bool", expect=lambda x, kind: np.argsort(x, kind=kind))
def stable_argsort(x=floats(2, 40), kind=each("stable", "mergesort")):
    return pt.argsort(x, kind=kind)


@case(variants="autodiff", expect=np.sort, subject="ArgSortOp")
def gather_by_argsort(x=floats(9)):
    return x[pt.argsort(x)]


@case(
    expect=lambda x, axis: np.median(x, axis),
    without="nan infinite empty empty_last",
    variants="static reverse autodiff second forward",
)
def median(x=floats(4, 5), axis=each(0, 1)):
    return pt.median(x, axis)
