"""Ops that compute or apply positions."""

import numpy as np
import pytensor.tensor as pt

from conformance import booleans, case, each, fixed, floats, indices, integers


@case(variants="constant:dims", cross=True, expect=lambda i, dims, order: np.unravel_index(i, dims, order))
def unravel_index(i=integers(5, low=0, high=23), dims=fixed([2, 3, 4]), order=each("C", "F")):
    return pt.unravel_index(i, pt.specify_shape(dims, 3), order=order)


@case(variants="batched shape", expect=lambda i: np.unravel_index(i, (3, 4)))
def unravel_matrix_of_indices(i=integers(2, 3, low=0, high=11)):
    return pt.unravel_index(i, (3, 4))


@case(variants="shape batched", expect=lambda i, j, order: np.ravel_multi_index((i, j), (3, 5), order=order))
def ravel_multi_index(i=integers(4, low=0, high=2), j=integers(4, low=0, high=4), order=each("C", "F")):
    return pt.ravel_multi_index((i, j), (3, 5), order=order)


@case(expect=lambda i, j, mode: np.ravel_multi_index((i, j), (3, 5), mode=mode), without="extreme")
def ravel_out_of_range(i=integers(4), j=integers(4), mode=each("wrap", "clip")):
    return pt.ravel_multi_index((i, j), (3, 5), mode=mode)


@case(
    expect=lambda i, options: np.choose(i, options),
    variants="int32:options shape batched",
    without="all_long",
)
def choose(i=integers(5, low=0, high=2), options=floats(3, 5)):
    return pt.choose(i, options)


@case(expect=lambda i, options, mode: np.choose(i, options, mode=mode), without="extreme short all_long")
def choose_out_of_range(i=integers(5), options=floats(3, 5), mode=each("wrap", "clip")):
    return pt.choose(i, options, mode=mode)


@case(
    variants="derivatives shape batched",
    expect=lambda x, p, inverse: x[:, np.argsort(p) if inverse else p],
    without="negative",
)
def permute_row_elements(x=floats(3, 5), p=indices(5, into=5, unique=True), inverse=each(False, True)):
    return pt.permute_row_elements(x, p, inverse)


@case(expect=np.argsort, without="negative")
def inverse_permutation(p=indices(5, into=5, unique=True)):
    return pt.inverse_permutation(p)


@case(variants="fortran bool int8 batched", expect=np.nonzero)
def nonzero(x=floats(3, 4)):
    return pt.nonzero(x)


@case(variants="derivatives", expect=lambda keep, x: np.compress(keep, x, axis=1))
def compress(keep=booleans(5), x=floats(3, 5)):
    return pt.compress(keep, x, axis=1)


@case(variants="autodiff", expect=lambda x, w: np.bincount(x, w, minlength=7), without="short")
def bincount(x=integers(9, low=0, high=4), w=floats(9)):
    return pt.bincount(x, w, minlength=7)
