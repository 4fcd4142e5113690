"""Diagonals and triangles."""

import numpy as np
import pytensor.tensor as pt

from conformance import case, each, fixed, floats


@case(variants="layouts derivatives batched int8 shape", expect=lambda x, offset: np.diagonal(x, offset))
def diagonal(x=floats(4, 5), offset=each(1, 0, -2, 7)):
    return pt.diagonal(x, offset)


@case(variants="grad shape reverse", expect=lambda x, axes: np.diagonal(x, 1, *axes))
def diagonal_of_other_axes(x=floats(3, 4, 5), axes=each((0, 2), (2, 1), (-1, 0))):
    return pt.diagonal(x, 1, *axes)


@case(variants="derivatives batched int32 static", expect=lambda x, k: np.diag(x, k), without="long")
def from_vector(x=floats(4), k=each(0, 2, -1)):
    return pt.diag(x, k)


@case(
    variants="static autodiff shape",
    expect=lambda x: np.einsum("bi,ij->ibj", x, np.eye(x.shape[1])),
    without="nan infinite long_last all_long",
)
def from_vectors_on_other_axes(x=floats(2, 4)):
    return pt.basic.alloc_diag(x, offset=0, axis1=0, axis2=2)


@case(
    variants="static derivatives", expect=lambda x, k, side: getattr(np, side)(x, k), without="nan infinite"
)
def triangle(x=floats(4, 5), k=each(0, -1), side=each("tril", "triu")):
    return getattr(pt, side)(x, k)


@case(variants="grad float32 reverse", expect=lambda x, offset: np.trace(x, offset))
def trace(x=floats(4, 5), offset=each(0, -1)):
    return pt.trace(x, offset)


def filled(x, value, offset=0):
    x[np.eye(*x.shape, offset, dtype=bool)] = value
    return x


@case(variants="fortran derivatives int32 shape batched constant:value", expect=filled)
def fill_diagonal(x=floats(3, 5), value=floats()):
    return pt.fill_diagonal(x, value)


@case(variants="autodiff", expect=filled)
def fill_diagonal_of_tall(x=floats(7, 3), value=floats()):
    return pt.fill_diagonal(x, value)


@case(expect=lambda x, value: np.where(np.einsum("ij,jk->ijk", np.eye(len(x)), np.eye(len(x))), value, x))
def fill_diagonal_of_cube(x=floats(3, 3, 3), value=floats()):
    return pt.fill_diagonal(x, value)


@case(
    variants="fortran derivatives constant:offset shape batched constant:value",
    expect=filled,
    without="short",
)
def fill_diagonal_offset(x=floats(4, 6), value=floats(), offset=fixed(1, -2, 0, 4)):
    return pt.fill_diagonal_offset(x, value, offset)
