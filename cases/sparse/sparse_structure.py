"""Building, converting, indexing and stacking sparse matrices."""

import numpy as np
import pytensor.sparse as ps
import pytensor.tensor as pt
import scipy.linalg

from conformance import case, each, fixed, floats, indices, sparse

CSR, CSC = sparse(4, 5), sparse(4, 5, "csc")


def dense(x):
    return x.toarray()


@case(variants="float32 int32 shape reverse", expect=dense)
def csr_to_dense(x=CSR):
    return ps.dense_from_sparse(x)


@case(variants="reverse", expect=dense)
def csc_to_dense(x=CSC):
    return ps.dense_from_sparse(x)


@case(variants="fortran shape reverse", expect=lambda x, format: x)
def from_dense(x=floats(4, 5), format=each("csr", "csc")):
    return getattr(ps, f"{format}_from_dense")(x)


@case(variants="reverse", expect=lambda x: 2 * dense(x))
def taken_apart_and_rebuilt(x=CSR):
    data, places, starts, shape = ps.csm_properties(x)
    return ps.CSR(2 * data, places, starts, shape)


@case(variants="shape", subject="sparse.CSMGrad", without="values shapes")
def gradient_in_the_stored_values(data=floats(3), w=floats(2, 3)):
    matrix = ps.CSR(data, np.int32([0, 2, 1]), np.int32([0, 2, 3]), np.int32([2, 3]))
    return pt.grad((ps.dense_from_sparse(matrix) * w).sum(), data)


@case(variants="shape reverse", expect=lambda x: dense(x).T)
def transpose(x=CSR):
    return ps.transpose(x)


@case(variants="shape reverse", expect=lambda x: dense(x).astype("float32"), without="repeated")
def cast(x=CSC):
    return ps.cast(x, "float32")


@case(variants="shape reverse", expect=lambda x, op: dense(x))
def tidied(x=CSR, op=each("remove0", "ensure_sorted_indices")):
    return getattr(ps, op)(x)


@case(variants="shape reverse float32", expect=lambda x: np.diag(dense(x)))
def diagonal(x=sparse(4, 4, "csc")):
    return ps.diag(x)


# With an undeclared length, rewriting the gradient never ends. The same cause shows here at once.
@case(variants="static+reverse", expect=np.diag, without="values short long")
def square_diagonal(x=floats(4)):
    return ps.square_diagonal(x)


@case(expect=lambda x, place: dense(x)[place], without="short")
def sliced(x=CSR, place=each(block=np.s_[1:3, 2:], stepped=np.s_[::2, ::-1], element=np.s_[1, 2])):
    return x[place]


@case(variants="shape reverse float32", expect=lambda x, i: dense(x)[i], without="short")
def rows(x=CSR, i=indices(3, into=4)):
    return ps.get_item_list(x, i)


@case(
    variants="reverse",
    expect=lambda x, i, j: dense(x)[i, j],
    raises={
        "past_the_rows": {"i": [0, 4, 1]},
        "before_the_rows": {"i": [0, -5, 1]},
        "past_the_columns": {"j": [0, 5, 1]},
        "before_the_columns": {"j": [0, -6, 1]},
    },
    without="short",
)
def pairs(x=CSC, i=indices(3, into=4), j=indices(3, into=5)):
    return ps.get_item_2lists(x, i, j)


@case(variants="shape", without="short values")
def gradient_of_rows(x=CSR, i=fixed([2, 0]), g=sparse(2, 5)):
    return ps.get_item_list_grad(x, i, g)


@case(variants="shape", without="short values")
def gradient_of_pairs(x=CSR, i=fixed([2, 0, 3]), j=fixed([1, 4, 1]), g=floats(3)):
    return ps.get_item_2lists_grad(x, i, j, g)


@case(variants="shape reverse", without="short values negative")
def rows_placed_by_list(x=floats(4, 5), values=floats(3, 5), i=indices(3, into=4)):
    return ps.construct_sparse_from_list(x, values, i)


@case(
    variants="shape reverse float32",
    expect=lambda x, y, op, format: getattr(np, op)([dense(x), dense(y)]),
    without="short",
)
def stacked(x=CSR, y=CSC, op=each("hstack", "vstack"), format=each("csr", "csc")):
    return getattr(ps, op)([x, y], format=format)


@case(variants="shape float32:a", expect=scipy.linalg.block_diag, without="short long", since="3.0.0")
def block_diagonal(a=floats(2, 3), b=floats(4, 2)):
    from pytensor.sparse.linalg import block_diag

    return block_diag(a, b, format="csr")
