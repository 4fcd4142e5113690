"""Sparse matrices that are constant, as a design matrix is, or that are made and used within a graph."""

import numpy as np
import pytensor.sparse as ps
import pytensor.tensor as pt
import scipy.sparse

from conformance import case, each, floats, indices, sparse

# With an empty row and an empty column.
DESIGN = np.array([[1.0, 0, 2, 0], [0, 0, 0, 0], [0, 0, -3, 4], [5, 0, 0, 0], [0, 0, 1, 1]])
FINITE = "nan infinite extreme shapes"


@case(
    variants="grad",
    expect=lambda b, v, y, format: (
        DESIGN @ b,
        DESIGN @ v,
        DESIGN.T @ y,
        y.T @ DESIGN,
        DESIGN[[3, 0, 3]] @ b,
    ),
    samples={"one_column": {"b": [[1.0], [2], [3], [-4]], "y": [[1.0], [2], [3], [4], [-5]]}},
    without=FINITE,
)
def constant_in_a_product(b=floats(4, 3), v=floats(4), y=floats(5, 3), format=each("csr", "csc")):
    design = ps.as_sparse_variable(getattr(scipy.sparse, f"{format}_matrix")(DESIGN))
    rows = ps.get_item_list(design, np.array([3, 0, 3]))
    return (
        ps.structured_dot(design, b),
        ps.dot(design, v),
        ps.structured_dot(design.T, y),
        ps.dot(y.T, design),
        ps.structured_dot(rows, b),
    )


@case(variants="grad", expect=lambda x, s: (DESIGN * x, DESIGN + 2 * x, DESIGN * s), without=FINITE)
def constant_beside_a_dense_array(x=floats(5, 4), s=floats()):
    design = ps.as_sparse_variable(scipy.sparse.csr_matrix(DESIGN))
    return ps.dense_from_sparse(design * x), design + 2 * x, ps.dense_from_sparse(design * s)


@case(variants="reverse", expect=lambda x, a: (np.sin(x), 2 * a.toarray()), without=f"{FINITE} repeated")
def made_within_the_graph(x=floats(5, 4), a=sparse(5, 4)):
    return ps.dense_from_sparse(ps.csr_from_dense(pt.sin(x))), ps.remove0(a + a)


@case(variants="batched:b shape reverse", expect=lambda b, i: DESIGN[i] @ b, without=FINITE)
def rows_of_a_constant(b=floats(4, 2), i=indices(3, into=5)):
    design = ps.as_sparse_variable(scipy.sparse.csr_matrix(DESIGN))
    return ps.structured_dot(ps.get_item_list(design, i), b)
