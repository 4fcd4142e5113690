"""Repeat. PyTensor builds a scalar repeat from Alloc and Reshape."""

import numpy as np
import pytensor.tensor as pt

from conformance import case, each, fixed, floats

MLX_REPORT = "pymc-devs/pytensor#1684"
OF_A_SCALAR = "Alloc Repeat Reshape"
COUNTS = fixed([2, 0, 3, 1], [1, 1, 1, 1], [0, 0, 0, 0])


@case(
    quick=True,
    variants="grad batched static shape reverse",
    expect=lambda x, axis: np.repeat(x, 3, axis),
    subject=OF_A_SCALAR,
    source=MLX_REPORT,
)
def repeat_by_scalar(x=floats(2, 4), axis=each(1, None)):
    return pt.repeat(x, 3, axis)


@case(variants="autodiff shape", quick=True, expect=lambda x, n: np.repeat(x, n, 0), subject=OF_A_SCALAR)
def repeat_by_run_time_scalar(x=floats(2, 4), n=fixed(3, 0, 1)):
    return pt.repeat(x, n, 0)


@case(
    quick="constant:n",
    variants="derivatives int8:x uint8:n fortran shape",
    expect=lambda x, n: np.repeat(x, n, 0),
    without="unit empty",
    source=MLX_REPORT,
)
def repeat_by_vector(x=floats(4, 2), n=COUNTS):
    return pt.repeat(x, n, 0)


@case(
    variants="constant:n autodiff shape",
    expect=lambda x, n: np.repeat(x, n, -1),
    without="unit_last empty_last",
)
def repeat_last_axis_by_vector(x=floats(2, 3, 4), n=COUNTS):
    return pt.repeat(x, n, -1)


@case(
    variants="constant:n autodiff shape",
    expect=np.repeat,
    samples={"one_count": {"n": [2]}},
    raises={"negative": {"n": [1, -1, 2, 1]}},
    without="shapes",
)
def repeat_vector_by_vector(x=floats(4), n=COUNTS):
    return pt.repeat(x, n, 0)
