"""Joining, stacking and splitting."""

import numpy as np
import pytensor
import pytensor.tensor as pt

from conformance import case, each, fixed, floats, indices

BAMBI_REPORT = "pymc-devs/pytensor#2197"


@case(
    variants="autodiff tied:a:b+reverse",
    quick="float32",
    expect=lambda a, b, c: np.concatenate([a, b, c]),
    source=BAMBI_REPORT,
)
def join_of_unit_length(a=floats(1), b=floats(1), c=floats(1)):
    return pt.concatenate([a, b, c])


def score_gradient(slope, offset, x, chosen):
    picked = np.take_along_axis(x, chosen[:, None], axis=1)
    terms = np.exp(slope * picked + offset)
    return np.array([(picked * terms).sum(), terms.sum()])


@case(
    quick=True,
    expect=score_gradient,
    without="extreme nan infinite large",
    subject="Join",
    source=BAMBI_REPORT,
)
def join_of_unit_length_gradients(slope=floats(), offset=floats(), x=floats(4, 3), chosen=indices(4, into=3)):
    score = pt.exp(pt.take_along_axis(slope * x + offset, chosen[:, None], axis=1)).sum()
    return pt.concatenate([gradient.reshape((1,)) for gradient in pytensor.grad(score, [slope, offset])])


@case(
    quick="layouts",
    variants="derivatives batched batched:b static int8:a bool float32:c",
    expect=lambda a, b, c: np.concatenate([a, b, c]),
)
def join_rows(a=floats(2, 4), b=floats(3, 4), c=floats(1, 4)):
    return pt.concatenate([a, b, c])


@case(variants="reverse tied:a:b+reverse", expect=lambda a, b, axis: np.concatenate([a, b, a], axis))
def join_on_other_axes(a=floats(2, 3, 4), b=floats(2, 3, 4), axis=each(1, -1)):
    return pt.concatenate([a, b, a], axis)


@case(variants="reverse", raises={"other_width": {"b": np.ones((3, 1))}}, without="values shapes")
def join_of_unequal_widths(a=floats(2, 4), b=floats(3, 4)):
    return pt.concatenate([a, b])


@case(
    variants="reverse batched batched+int16:a tied:a:b+reverse",
    expect=lambda a, b, axis: np.stack([a, b, a], axis),
)
def stack(a=floats(2, 4), b=floats(2, 4), axis=each(0, -1)):
    return pt.stack([a, b, a], axis)


@case(
    variants="derivatives batched:a int8:a int32 bool constant:b tied:a:b+reverse",
    expect=lambda a, b, c: np.array([a, b, c]),
)
def vector_of_scalars(a=floats(), b=floats(), c=floats()):
    return pt.stack([a, b, c])


@case(
    variants="fortran derivatives batched int16",
    expect=lambda x, axis: np.split(x, [2, 2, 3], axis),
    without="shapes",
)
def split(x=floats(6, 6), axis=each(1, 0, -1)):
    return pt.split(x, [2, 0, 1, 3], n_splits=4, axis=axis)


@case(
    variants="autodiff shape",
    expect=lambda x, sizes: np.split(x, sizes[:1]),
    raises={"wrong_total": {"sizes": [2, 2]}, "negative_size": {"sizes": [6, -1]}},
    without="short long all_long",
)
def split_at_run_time(x=floats(5, 3), sizes=fixed([2, 3], [0, 5])):
    return pt.split(x, sizes, n_splits=2)


@case(
    variants="partly_static derivatives static",
    expect=lambda x, shift, axis: np.roll(x, shift, axis),
    without="empty empty_last",
)
def roll(x=floats(3, 5), shift=each(2, -7), axis=each(1, None)):
    return pt.roll(x, shift, axis)


@case(variants="reverse static forward", expect=lambda x, reps: np.tile(x, reps))
def tile(x=floats(2, 3), reps=each((2, 3), (2,), (2, 1, 2))):
    return pt.tile(x, reps)
