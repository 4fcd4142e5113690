"""The other format of each sparse operand, and formats mixed: compiled backends have a loop for each."""

import numpy as np
import pytensor.sparse as ps
import pytensor.tensor as pt

from conformance import case, floats, indices, sparse

CSR, CSC = sparse(4, 5), sparse(4, 5, "csc")
# A missing entry times NaN or infinity is zero here and NaN in NumPy.
FINITE = "nan infinite extreme short"


def of_dense(function):
    return lambda *operands: function(*(x.toarray() if hasattr(x, "toarray") else x for x in operands))


@case(variants="shape", expect=of_dense(lambda r, c, d: (c + d, r + c, c * d, c * r)), without="short")
def arithmetic(r=CSR, c=CSC, d=CSC):
    return c + d, r + c, c * d, c * r


@case(expect=of_dense(lambda c, m, v, s: (c + m, c * v, c * s, c.sum(0))), without=FINITE)
def with_dense(c=CSC, m=floats(4, 5), v=floats(5), s=floats()):
    return c + m, ps.mul_s_v(c, v), c * s, ps.sp_sum(c, 0)


@case(expect=of_dense(lambda r, c: (r @ c.T, c @ r.T, c @ c.T)), without="short")
def sparse_products(r=CSR, c=CSC):
    return ps.structured_dot(r, c.T), ps.structured_dot(c, r.T), ps.dot(c, c.T)


@case(expect=of_dense(lambda r, c, u, v, m: (c @ v, u @ r, u @ c, m @ c, r @ v[:, None])), without=FINITE)
def dense_products(r=CSR, c=CSC, u=floats(4), v=floats(5), m=floats(3, 4)):
    return ps.dot(c, v), ps.dot(u, r), ps.dot(u, c), ps.dot(m, c), ps.dot(r, v[:, None])


@case(variants="shape", without=f"{FINITE} zeros", subject="sparse.StructuredDotGradCSR")
def gradient_of_product_with_a_column(r=CSR, v=floats(5)):
    return pt.grad(pt.sqr(ps.structured_dot(r, v[:, None])).sum(), r)


@case(
    expect=of_dense(lambda r, c, i, j: (c[i], r[i, j], c[i[0], j[0]], r[i[0], j[0]], c[1:, ::-2])),
    samples={"corners": {"i": [-4, 3, 0], "j": [-5, 4, 0]}, "last": {"i": [3, 0, -1], "j": [4, 0, -1]}},
    raises={"past_the_rows": {"i": [4, 0, 1]}, "before_the_columns": {"j": [-6, 0, 1]}},
    without="short",
)
def indexed(r=CSR, c=CSC, i=indices(3, into=4, dtype="int32"), j=indices(3, into=5, dtype="int32")):
    return ps.get_item_list(c, i), ps.get_item_2lists(r, i, j), c[i[0], j[0]], r[i[0], j[0]], c[1:, ::-2]


@case(expect=lambda x: np.full_like(x, 2), without="values shapes", subject="sparse.MultiplySparseDense")
def gradient_through_a_constant_factor(x=floats(4, 5)):
    return pt.grad(ps.dense_from_sparse(ps.csc_from_dense(x) * 2).sum(), x)
