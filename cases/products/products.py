"""Dot, matmul and einsum, and the BLAS Ops that rewrites make of them."""

import itertools

import numpy as np
import pytensor.tensor as pt
from pytensor.tensor import blas

from conformance import case, each, fixed, floats

# BLAS may skip a zero times NaN, and the order of an infinite sum is free.
FINITE = "nan infinite"


@case(
    variants="layouts derivatives batched batched:b static float32 int8 int64 float32:a int32:b complex128",
    expect=np.dot,
    without="infinite",
)
def matrix_by_matrix(a=floats(3, 4), b=floats(4, 5)):
    return pt.dot(a, b)


@case(variants="layouts grad batched:a float32 int32", expect=np.dot, without="infinite")
def matrix_by_vector(a=floats(3, 4), b=floats(4)):
    return pt.dot(a, b)


@case(variants="fortran grad", expect=np.dot, without="infinite")
def vector_by_matrix(a=floats(4), b=floats(4, 3)):
    return pt.dot(a, b)


@case(variants="strided grad float32 uint8 complex128 tied:a:b+reverse", expect=np.dot, without="infinite")
def vector_by_vector(a=floats(5), b=floats(5)):
    return pt.dot(a, b)


@case(variants="reverse", raises={"other_length": {"b": np.ones((3, 2))}}, without="values shapes")
def dot_of_unequal_lengths(a=floats(3, 4), b=floats(4, 2)):
    return pt.dot(a, b)


@case(
    variants="fortran grad static+grad float32 int16:a float32:b int32 shape",
    expect=np.matmul,
    without=FINITE,
)
def matmul_with_broadcast(a=floats(2, 1, 3, 4), b=floats(5, 4, 6)):
    return a @ b


@case(
    variants="layouts derivatives float32 int32 shape", expect=np.matmul, without=FINITE, subject="BatchedDot"
)
def batched_dot(a=floats(2, 3, 4), b=floats(2, 4, 5)):
    return blas.BatchedDot()(a, b)


@case(variants="derivatives", expect=lambda a, b: np.tensordot(a, b, ((2, 0), (0, 1))), without=FINITE)
def tensordot(a=floats(2, 3, 4), b=floats(4, 2, 5)):
    return pt.tensordot(a, b, ((2, 0), (0, 1)))


@case(variants="grad int8", expect=np.outer)
def outer(a=floats(3), b=floats(4)):
    return pt.outer(a, b)


@case(variants="derivatives static int32 shape batched", expect=np.kron, without=f"{FINITE} sizes")
def kron(a=floats(2, 3), b=floats(4, 5)):
    return pt.linalg.kron(a, b)


@case(
    variants="layouts float32 autodiff second forward batched",
    expect=lambda a, b, c, s: s * a @ b - 0.5 * c,
    without=FINITE,
    subject="Gemm",
)
def scaled_product_plus_matrix(a=floats(3, 4), b=floats(4, 5), c=floats(3, 5), s=floats()):
    return s * (a @ b) - 0.5 * c


@case(variants="autodiff", expect=lambda a, b, c: a.T @ b + c, without=FINITE, subject="Gemm")
def product_plus_broadcast_row(a=floats(4, 3), b=floats(4, 5), c=floats(1, 5)):
    return a.T @ b + c


@case(
    variants="layouts float32 autodiff second forward int32:x batched",
    expect=lambda a, x, y, s: s * y + 2 * a @ x,
    without=FINITE,
    subject="Gemv",
)
def scaled_product_plus_vector(a=floats(3, 4), x=floats(4), y=floats(3), s=floats()):
    return s * y + 2 * (a @ x)


@case(variants="layouts autodiff float32:x", expect=lambda a, x, y: a + 0.5 * np.outer(x, y), without=FINITE)
def rank_one_update(a=floats(3, 4), x=floats(3), y=floats(4)):
    return a + 0.5 * pt.outer(x, y)


@case(variants="fortran shape constant:s:t", expect=lambda a, b, c, s, t: t * c + s * a @ b, without=FINITE)
def gemm(a=floats(3, 4), b=floats(4, 5), c=floats(3, 5), s=floats(), t=floats()):
    return blas.Gemm(inplace=False)(c, s, a, b, t)


@case(variants="shape constant:s:t", expect=lambda a, x, y, s, t: t * y + s * a @ x, without=FINITE)
def gemv(a=floats(3, 4), x=floats(4), y=floats(3), s=floats(), t=floats()):
    return blas.Gemv(inplace=False)(y, s, a, x, t)


@case(expect=lambda a, x, y: 3 * y - 0.5 * a @ x, without=FINITE)
def gemv_with_constant_factors(a=floats(3, 4), x=floats(4), y=floats(3)):
    return blas.Gemv(inplace=False)(y, np.float64(-0.5), a, x, np.float64(3))


@case(variants="shape batched", expect=np.dot, without=FINITE)
def dot22(a=floats(3, 4), b=floats(4, 5)):
    return blas.Dot22()(a, b)


@case(variants="shape batched", expect=lambda a, b, s: s * a @ b, without=FINITE)
def dot22_scalar(a=floats(3, 4), b=floats(4, 5), s=floats()):
    return blas.Dot22Scalar()(a, b, s)


@case(
    variants="derivatives static float32 int32 batched",
    expect=lambda a, b, spec: np.einsum(spec, a, b),
    without=FINITE,
)
def einsum_of_two(
    a=floats(2, 3, 4),
    b=floats(2, 4, 5),
    spec=each(batched="bij,bjk->bik", moved="bij,bjk->kib", summed="bij,cjk->", implicit="...ij,...jk"),
):
    return pt.einsum(spec, a, b)


@case(variants="grad static", expect=lambda a, spec: np.einsum(spec, a), without=FINITE)
def einsum_of_one(a=floats(3, 3, 4), spec=each(diagonal="iij->ji", trace="iij->j", moved="ijk->kij")):
    return pt.einsum(spec, a)


@case(variants="static autodiff", expect=lambda a, b, c: np.einsum("ij,jk,k->i", a, b, c), without=FINITE)
def einsum_of_three(a=floats(2, 3), b=floats(3, 4), c=floats(4)):
    return pt.einsum("ij,jk,k->i", a, b, c)


STEPS = [*itertools.product((1, -1), repeat=4), (2, 1, 1, 2), (1, -2, 2, -1), (-2, 2, -2, 1)]
VIEWS = {"_".join(map(str, ["steps", *steps])): {"steps": steps} for steps in STEPS}
VIEWS |= {
    f"{name}_{step}": {"steps": [step] * 4, **operands}
    for name, operands in {"row": {"a": [[1.0, -2, 3, 5]]}, "column": {"b": [[1.0], [-2], [3], [5]]}}.items()
    for step in (-1, 2)
}


def product_of_views(a, b, steps):
    """The inner axes take one step and differ in direction alone, so that their lengths agree."""
    inner = abs(steps[1])
    return a[:: steps[0], :: steps[1]] @ b[:: steps[2] // abs(steps[2]) * inner, :: steps[3]]


@case(variants="reverse", expect=product_of_views, samples=VIEWS, without="values shapes")
def of_views_in_any_direction(a=floats(3, 4), b=floats(4, 5), steps=fixed([1, 1, 1, 1])):
    """BLAS takes no negative strides, so a backend reverses or copies its operands by their directions."""
    return product_of_views(a, b, steps)
