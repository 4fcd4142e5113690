"""Inverses, determinants, norms and other functions of a matrix."""

import numpy as np
import pytensor.tensor as pt
import scipy.linalg as sl

from conformance import case, each, fixed, floats, matrices

SINGULAR = {"singular": {"a": [[1.0, 2], [2, 4]]}}


@case(variants="layouts derivatives batched float32 int32 shape", expect=np.linalg.inv, without="empty")
def inverse(a=matrices(4, 4)):
    return pt.linalg.inv(a)


@case(
    variants="derivatives batched float32 int32 shape",
    expect=np.linalg.pinv,
    without="empty empty_last",
    samples={"rank_one": {"a": [[1.0, 2], [2, 4], [0, 0]]}},
)
def pinv(a=matrices(5, 3)):
    return pt.linalg.pinv(a)


@case(variants="autodiff", expect=np.linalg.pinv, without="empty")
def pinv_hermitian(a=matrices(4, 4, kind="symmetric")):
    return pt.linalg.pinv(a, hermitian=True)


@case(variants="shape batched", expect=lambda a: np.linalg.tensorinv(a.reshape(6, 2, 3), 1), without="shapes")
def tensorinv(a=matrices(6, 6)):
    return pt.linalg.tensorinv(a.reshape((6, 2, 3)), ind=1)


@case(
    variants="fortran batched float32 int32 autodiff batched+int32",
    expect=np.linalg.det,
    samples=SINGULAR,
    without="empty",
)
def det(a=matrices(4, 4)):
    return pt.linalg.det(a)


@case(variants="derivatives", expect=np.linalg.det, without="empty")
def det_of_other_sign(a=matrices(3, 3)):
    return pt.linalg.det(a)


@case(
    variants="batched float32 derivatives",
    expect=lambda a: tuple(np.linalg.slogdet(a)),
    subject="SLogDet",
    without="empty",
)
def slogdet(a=matrices(4, 4)):
    return pt.linalg.slogdet(a)


@case(variants="fortran derivatives float32 shape batched", expect=sl.expm, without="empty")
def expm(a=matrices(3, 3, kind="contraction")):
    return pt.linalg.expm(a)


# The degree of the approximation goes by the norm.
NORMS = {f"norm_{n}": {"a": n * np.array([[0.4, -0.5], [0.6, 0.3]])} for n in (0.01, 0.2, 0.9, 2, 5)}


@case(variants="autodiff int8 float32", expect=sl.expm, samples=NORMS, without="shapes")
def expm_of_large_norm(a=matrices(3, 3)):
    return pt.linalg.expm(a)


COMPLEX_PAIRS = [
    [3.0, -2, 1, 0.5, 1],
    [2, 3, -1, 1, 0],
    [0, 0.2, 6, 1, 2],
    [0.1, 0, 0, -1, -4],
    [0, 0, 0.3, 3, -1],
]


@case(
    variants="batched derivatives shape",
    samples={"complex_pairs": {"a": COMPLEX_PAIRS}},
    expect=sl.sqrtm,
    without="empty",
    since="3.4.1",
)
def sqrtm(a=matrices(3, 3, kind="positive_definite")):
    return pt.linalg.sqrtm(a)


@case(variants="autodiff reverse", expect=lambda a, n: np.linalg.matrix_power(a, n), without="empty")
def matrix_power(a=matrices(3, 3), n=each(3, 0, -2)):
    return pt.linalg.matrix_power(a, n)


@case(
    variants="grad reverse batched", expect=lambda a, order: np.linalg.norm(a, order), without="values short"
)
def matrix_norm(a=floats(3, 4), order=each("fro", 1, -np.inf, 2, "nuc")):
    return pt.linalg.norm(a, order)


@case(
    variants="autodiff grad",
    expect=lambda a, order: np.linalg.norm(a, order, axis=1),
    without="extreme empty_last",
)
def vector_norm(a=floats(3, 4), order=each(None, 0, 3)):
    return pt.linalg.norm(a, order, axis=1)


@case(
    variants="fortran reverse autodiff second forward batched:b int8:a shape",
    expect=sl.block_diag,
    without="short long",
)
def block_diag(a=floats(2, 3), b=floats(1, 4), c=floats(5, 2)):
    return pt.linalg.block_diag(a, b, c)


@case(expect=lambda a: np.full_like(a, np.nan), without="values shapes", since="3.4.1")
def sqrtm_without_a_real_root(a=fixed([[-2.0, 1.0], [0.5, 3.0]])):
    return pt.linalg.sqrtm(a)
