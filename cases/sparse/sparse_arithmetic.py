"""Arithmetic, comparisons and products with sparse matrices."""

import operator

import numpy as np
import pytensor.sparse as ps
import pytensor.tensor as pt

from conformance import case, each, floats, sparse

CSR, CSC = sparse(4, 5), sparse(4, 5, "csc")
# A missing entry times NaN or infinity is zero here and NaN in NumPy.
FINITE = "nan infinite extreme short"
ARITHMETIC = each(add=operator.add, mul=operator.mul, sub=operator.sub)
COMPARISONS = each("eq", "neq", "lt", "le", "gt", "ge")


def dense(x):
    return x.toarray() if hasattr(x, "toarray") else x


def compare(x, y, op):
    return getattr(operator, op.replace("neq", "ne"))(dense(x), dense(y))


@case(
    variants="int16:x grad tied:x:y+reverse float32:x",
    expect=lambda x, y, op: op(dense(x), dense(y)),
    without="short",
)
def sparse_and_sparse(x=CSR, y=CSR, op=ARITHMETIC):
    return op(x, y)


@case(variants="layouts shape reverse", cross=True, expect=lambda x, y, op: op(dense(x), y), without=FINITE)
def csr_and_dense(x=CSR, y=floats(4, 5), op=each(add=operator.add, mul=operator.mul)):
    return op(x, y)


@case(variants="reverse", expect=lambda x, y: dense(x) * y.T, without=FINITE)
def dense_form_of_product_with_transpose(x=CSR, y=floats(5, 4)):
    return ps.dense_from_sparse(x * y.T)


@case(variants="layouts shape reverse float32 float32:y", expect=lambda x, y: dense(x) * y, without=FINITE)
def csc_times_dense(x=CSC, y=floats(4, 5)):
    return x * y


@case(variants="strided grad:v shape float32", expect=lambda x, v: dense(x) * v, without=FINITE)
def times_vector(x=CSR, v=floats(5)):
    return ps.mul_s_v(x, v)


@case(
    variants="shape reverse float32",
    expect=lambda x, v: (dense(x) != 0) * (dense(x) + v),
    without=f"{FINITE} zeros repeated",
)
def structured_add_of_vector(x=CSR, v=floats(5)):
    return ps.structured_add_s_v(x, v)


@case(
    variants="shape reverse",
    expect=lambda x: 3 * dense(x),
    without="short",
    subject="sparse.AddSparseSparseData",
)
def add_of_the_same_pattern(x=CSR):
    return ps.add_s_s_data(x, ps.CSR(2 * ps.csm_data(x), *ps.csm_properties(x)[1:]))


@case(variants="grad:r:c shape float32:x", expect=lambda x, r, c: r[:, None] * dense(x) * c, without=FINITE)
def rows_and_columns_scaled(x=CSC, r=floats(4), c=floats(5)):
    return ps.col_scale(ps.row_scale(x, r), c)


@case(variants="shape", expect=compare, without="short repeated")
def compared_with_sparse(x=CSR, y=CSR, op=COMPARISONS):
    return getattr(ps, op)(x, y)


@case(variants="shape", expect=compare, without=f"{FINITE} repeated")
def compared_with_dense(x=CSR, y=floats(4, 5), op=COMPARISONS):
    return getattr(ps, op)(x, y)


@case(variants="int8 grad shape reverse float32", expect=lambda x, axis: dense(x).sum(axis))
def summed(x=CSR, axis=each(None, 0, 1)):
    return ps.sp_sum(x, axis)


@case(expect=lambda x, w, v: np.broadcast_arrays(w, v[:, None]), without="values shapes")
def gradient_of_sums_in_every_entry(x=floats(4, 5), w=floats(5), v=floats(4)):
    """Without `sparse_grad`, an entry that is not stored has a slope too."""
    x = ps.csr_from_dense(x * (x > 0))
    return [ps.dense_from_sparse(pt.grad(ps.sp_sum(x, axis) @ by, x)) for axis, by in enumerate((w, v))]


@case(variants="shape reverse", expect=lambda x: np.sin(dense(x)), without="repeated")
def elementwise(x=CSC):
    return ps.sin(x)


@case(
    variants="fortran grad:y float32 int32:x float32:y shape",
    expect=lambda x, y, op: dense(x) @ y,
    without=FINITE,
)
def csr_by_dense(x=CSR, y=floats(5, 3), op=each("structured_dot", "dot", "true_dot")):
    return (
        ps.dense_from_sparse(result) if hasattr((result := getattr(ps, op)(x, y)).type, "format") else result
    )


@case(
    variants="fortran shape reverse float32 float32:x", expect=lambda x, y, op: dense(x) @ y, without=FINITE
)
def csc_by_dense(x=CSC, y=floats(5, 3), op=each("structured_dot", "dot")):
    return getattr(ps, op)(x, y)


@case(variants="float32:x grad", expect=lambda x, v: dense(x) @ v, without=FINITE)
def by_vector(x=CSR, v=floats(5)):
    return ps.dot(x, v)


@case(variants="grad:y float32:y", expect=lambda y, x: y @ dense(x), without=FINITE)
def dense_by_sparse(y=floats(3, 4), x=CSR):
    return ps.dot(y, x)


@case(variants="reverse float32:x", expect=lambda x, y, op: dense(x) @ dense(y), without="short")
def sparse_by_sparse(x=CSR, y=sparse(5, 3, "csc"), op=each("dot", "structured_dot")):
    return getattr(ps, op)(x, y)


def structured_gradient(x):
    @case(
        name=f"gradient_of_{x.format}_product",
        subject=f"sparse.StructuredDotGrad{x.format.upper()}",
        without=f"{FINITE} zeros",
    )
    def graph(x=x, y=floats(5, 3)):
        return pt.grad(pt.sqr(ps.structured_dot(x, y)).sum(), x)

    return graph


GRADIENTS = [structured_gradient(CSR), structured_gradient(CSC)]


@case(variants="shape float32 float32:a", expect=lambda a, b, p: a @ b.T * dense(p), without=FINITE)
def sampling_dot(a=floats(4, 3), b=floats(5, 3), p=CSR):
    return ps.sampling_dot(a, b, p)


@case(variants="float32 float32:x", expect=lambda s, x, y, z: s * dense(x) @ y + z, without=FINITE)
def usmm(s=floats(), x=CSC, y=floats(5, 3), z=floats(4, 3)):
    return ps.usmm(s, x, y, z)


@case(variants="reverse", expect=lambda s, x, y, z: z - s * dense(x) @ y, without=FINITE)
def product_that_becomes_usmm(s=floats(), x=CSC, y=floats(5, 3), z=floats(4, 3)):
    return z - s * ps.dot(x, y)
