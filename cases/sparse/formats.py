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


@case(
    variants="shape reverse", expect=of_dense(lambda r, c, d: (c + d, r + c, c * d, c * r)), without="short"
)
def arithmetic(r=CSR, c=CSC, d=CSC):
    return c + d, r + c, c * d, c * r


@case(variants="reverse", expect=of_dense(lambda c, m, v, s: (c + m, c * v, c * s, c.sum(0))), without=FINITE)
def with_dense(c=CSC, m=floats(4, 5), v=floats(5), s=floats()):
    return c + m, ps.mul_s_v(c, v), c * s, ps.sp_sum(c, 0)


@case(expect=of_dense(lambda r, c: (r @ c.T, c @ r.T, c @ c.T)), without="short")
def sparse_products(r=CSR, c=CSC):
    return ps.structured_dot(r, c.T), ps.structured_dot(c, r.T), ps.dot(c, c.T)


@case(
    variants="reverse",
    expect=of_dense(lambda r, c, u, v, m: (c @ v, u @ r, u @ c, m @ c, r @ v[:, None])),
    without=FINITE,
)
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


@case(
    expect=of_dense(lambda r, c, i, j: (r[i, j], c[i, j])),
    samples={"corner": {"i": -4, "j": -5}, "last": {"i": 3, "j": 4}},
    raises={"past_the_rows": {"i": 4}, "before_the_rows": {"i": -5}, "past_the_columns": {"j": 5}},
    without="short sizes",
)
def element(r=CSR, c=CSC, i=indices(into=4, dtype="int32"), j=indices(into=5, dtype="int32")):
    return r[i, j], c[i, j]


@case(
    samples={
        "from_the_end": {"i": [-4, -1, 1], "j": [-5, -1, 0]},
        "corners": {"i": [0, 3, 2], "j": [0, 4, 0]},
    },
    without="values shapes repeated unsorted",
)
def gradients_of_indexing(
    c=CSC, i=indices(3, into=4, unique=True), j=indices(3, into=5), g=floats(3), rows=sparse(3, 5, "csc")
):
    return ps.get_item_2lists_grad(c, i, j, g), ps.get_item_list_grad(c, i, rows)


@case(expect=of_dense(lambda r, c: (np.diag(r), c[::-1, 1:4], c[-9:2, 4:0:-3])), without="short")
def diagonal_and_slices(r=sparse(6, 6), c=CSC):
    return ps.diag(r), c[::-1, 1:4], c[-9:2, 4:0:-3]


@case(variants="reverse", without="extreme short sizes zeros repeated")
def stored_entries_plus_a_vector(r=CSR, c=CSC, v=floats(5)):
    """It is fed NaN and infinities too, for which a backend has another loop."""
    return ps.structured_add_s_v(r, v), ps.structured_add_s_v(c, v)


@case(without="short sizes zeros repeated", subject="sparse.StructuredDotGradCSR sparse.StructuredDotGradCSC")
def gradient_of_sparse_products(r=CSR, c=CSC, other=sparse(5, 3), g=sparse(4, 3), h=sparse(4, 3, "csc")):
    return ps.structured_dot_grad(r, other, g), ps.structured_dot_grad(c, other, h)
