"""Matrices whose structure PyTensor infers, in products, solves and factorisations."""

import numpy as np
import pytensor.tensor as pt
import scipy.linalg as sl
from pytensor.tensor import linalg as la

from conformance import case, each, floats, indices, matrices

A, P, SMALL = (
    matrices(3, 3),
    matrices(3, 3, kind="positive_definite"),
    matrices(2, 2, kind="positive_definite"),
)
V, WIDE = floats(3, low=0.5), floats(2, 3)
AS_GIVEN = "values shapes"
SIGNS = np.array([1.0, -1.0, 1.0])


def declared(a, *shape):
    return pt.specify_shape(a, shape)


@case(variants="grad", without="nan infinite extreme large empty empty_last")
def diagonal_in_a_product(v=floats(4), b=floats(4, 3), c=floats(3)):
    n = v.shape[0]
    return (
        pt.diag(v) @ b,
        b @ pt.diag(c),
        (pt.eye(n) * v).T @ pt.diag(v),
        pt.diag(v[1:], 1) @ b,
        pt.eye(2, n) @ b,
        (pt.eye(n) * v + 1) @ b,
    )


@case(variants="grad tied:w:s+reverse", without="nan infinite extreme large empty empty_last sizes")
def one_column_in_a_product(x=floats(4, 3), w=floats(3), s=floats(3)):
    """On `unit_last` there is one predictor, and nothing declares that."""
    return x @ w, (x * s) @ (x.T @ x[:, 0]), x @ pt.diag(s) @ w, pt.outer(w, s) @ x.T


@case(variants="grad", without=AS_GIVEN)
def length_one_declared_on_one_side(x=floats(4, 1), w=floats(3), i=indices(2, into=3)):
    """A product over one term becomes elementwise, where the other operand may not broadcast."""
    return x @ w[i[1:]]


@case(variants="grad", without="nan infinite extreme large shapes")
def selection_in_a_product(b=floats(4, 3), i=indices(3, into=4)):
    chosen, constant = pt.eye(b.shape[0])[:, i], np.eye(3)[:, [2, 0, 0, 1]]
    return chosen.T @ b, chosen @ b.T, b @ constant, b.T @ constant.T


@case(variants="reverse", without=AS_GIVEN)
def written_diagonal_in_a_product(a=A, x=floats(3, 3, 2), axes=each("last", "first")):
    k = pt.arange(3)
    return (pt.zeros((3, 3, 3))[(..., k, k) if axes == "last" else (k, k)].set(a)) @ x


@case(variants="static reverse", without=AS_GIVEN)
def chain_of_products(a=floats(6, 2), b=floats(2, 7), c=floats(7, 5), v=floats(5), rows=floats(4, 1, 6)):
    return a @ b @ c @ v[:, None], rows @ a


@case(variants="reverse", without=AS_GIVEN)
def blocks_in_a_product(a=WIDE, b=floats(4, 2), x=floats(5, 7), y=floats(6)):
    nested = la.BlockDiagonal(2)(la.BlockDiagonal(2)(a, b[:1]), b[1:])
    return la.block_diag(a, b) @ x, y @ la.block_diag(b, a), nested


@case(variants="reverse", without=AS_GIVEN)
def changed_blocks_in_a_product(a=WIDE, b=floats(4, 2), x=floats(6, 2), y=floats(5, 2)):
    """A rewrite of the product must not look through what is done to the blocks."""
    blocks = la.block_diag(a, b)
    return blocks.T @ x, pt.exp(blocks) @ y, y.T @ blocks[::-1].T


@case(variants="grad", without=AS_GIVEN)
def functions_of_blocks(p=P, q=SMALL, b=floats(5)):
    p, q = declared((p + p.T) / 2, 3, 3), declared((q + q.T) / 2, 2, 2)
    return (
        la.inv(la.block_diag(p, -q)),
        la.cholesky(la.kron(p, q)),
        la.solve(la.block_diag(q, -p), b),
        pt.diagonal(la.block_diag(p, q)),
    )


@case(without=AS_GIVEN)
def of_blocks_and_krons(
    a=A,
    p=P,
    w=WIDE,
    stack=matrices(2, 3, 3),
    build=each(
        offset_diagonal_of_blocks=lambda a, p, w, stack: pt.diagonal(la.block_diag(a, p), 1),
        diagonal_of_wide_blocks=lambda a, p, w, stack: pt.diagonal(la.block_diag(w, w.T)),
        diagonal_of_stacked_blocks=lambda a, p, w, stack: pt.diagonal(la.block_diag(stack, a), 0, 1, 2),
        offset_diagonal_of_kron=lambda a, p, w, stack: pt.diagonal(la.kron(a, p), 1),
        det_of_stacked_blocks=lambda a, p, w, stack: la.det(la.block_diag(stack, stack / 2)),
        det_of_wide_blocks=lambda a, p, w, stack: la.det(la.block_diag(w, w.T)),
        cholesky_of_negated_factors=lambda a, p, w, stack: la.cholesky(la.kron(-p, -p[1:, 1:])),
    ),
):
    return build(a, p, w, stack)


@case(variants="reverse", without=AS_GIVEN)
def solves_that_simplify(a=A, p=P, v=V, rows=floats(4, 3)):
    factor = la.cholesky((p + p.T) / 2)
    return (
        la.solve(la.inv(a).T, v),
        la.solve(declared(a[:1, 1:2], 1, 1), v[:1]),
        la.solve(a, rows, b_ndim=1),
        v @ la.cho_solve((factor, True), v),
    )


@case(variants="reverse", without=AS_GIVEN)
def solves_that_read_a_part(
    a=A,
    p=P,
    v=V,
    build=each(
        of_an_inverse=lambda a, p, v: [
            la.cho_solve((la.inv(la.cholesky(p)), True), v),
            la.solve_triangular(la.inv(p), v),
        ],
        unit_diagonal=lambda a, p, v: la.solve_triangular(
            (factor := la.cholesky(p)).T,
            la.solve_triangular(factor, v, lower=True, unit_diagonal=True),
            unit_diagonal=True,
        ),
    ),
):
    return build(a, p, v)


@case(variants="grad", without=AS_GIVEN)
def determinants(a=A, p=P, v=V):
    return (
        la.det(la.inv(a)),
        la.det(la.cholesky((p + p.T) / 2).T),
        pt.log(pt.sqr(v).prod()),
        pt.log(abs((v * SIGNS).prod())),
    )


@case(variants="reverse", without=AS_GIVEN)
def det_of_a_permutation(v=V):
    from pytensor.assumptions.specify import assume

    return la.det(assume(pt.eye(3)[:, pt.argsort(v)], permutation=True))


@case(without=AS_GIVEN)
def det_beside_a_factorisation(
    a=A,
    build=each(
        lu=lambda a: [la.det(a), la.lu(a)[2], la.det(2 * a), la.lu_factor(2 * a)[0]],
        of_a_factor=lambda a: [abs(la.det(la.svd(a)[0])), la.det(la.lu(2 * a)[2])],
        pivoted_qr=lambda a: [abs(la.det(a)), abs(la.qr(a, pivoting=True)[1])],
        # PyMC asks in this way whether a matrix is positive definite.
        failed_cholesky=lambda a: [la.det(a + a.T), pt.isnan(la.cholesky(a + a.T)).any()],
    ),
):
    return build(a)


@case(variants="reverse", without=AS_GIVEN)
def functions_of_a_diagonal(v=V, w=V, c=A):
    d, e = pt.diag(v), pt.diag(w * SIGNS)
    return (
        la.expm(e),
        la.kron(d, e),
        la.eigvalsh(e, d),
        *la.lu(e),
        *la.lu_factor(d),
        la.solve_sylvester(d, pt.diag(w), c),
    )


@case(determined=np.abs, without=AS_GIVEN)
def factors_of_a_diagonal(v=V, w=V):
    d, e = pt.diag(v), pt.diag(w * SIGNS)
    return *la.eigh(e), *la.svd(e), *la.qr(e), *la.schur(e), *la.qz(e, d)


@case(determined=np.abs, without=AS_GIVEN, since="3.0.0")
def eigenvalues_of_two_diagonals(v=V, w=V):
    return la.qz(pt.diag(w * SIGNS), pt.diag(v), return_eigenvalues=True)


@case(without=AS_GIVEN, since="3.4.1")
def functions_of_a_gram_matrix(a=A, v=V, c=floats(3, 3)):
    gram = a @ a.T
    return (
        la.sqrtm(pt.diag(v)),
        la.sqrtm(a.T @ a),
        la.eigh(la.sqrtm(gram))[0],
        pt.sort(la.eig(gram)[0].real),
        la.svd(2 * gram, compute_uv=False),
        la.solve_sylvester(gram, a.T @ a, c),
    )


@case(variants="reverse", without=AS_GIVEN)
def singular_values_of_parts(w=WIDE, a=A):
    return [la.svd(whole, compute_uv=False) for whole in (la.block_diag(w, a), la.kron(w, a))]


@case(samples={"singular": {"v": [2.0, 0.0, -1.0]}}, without=AS_GIVEN)
def of_a_singular_diagonal(
    v=V,
    build=each(
        pinv=la.pinv,
        orthogonal_factor=lambda d: pt.sqr(la.qr(d)[0]).sum(0),
    ),
):
    return build(pt.diag(v))


@case(expect=lambda v: abs(np.diag(sl.qr(np.diag(v), pivoting=True)[1])), without=AS_GIVEN)
def pivoted_qr_of_a_diagonal(v=floats(4)):
    return abs(pt.diagonal(la.qr(pt.diag(v), pivoting=True)[1]))


@case(variants="reverse", samples={"negative_diagonal": {"v": [-1.0, 2.0, -0.5]}}, without=AS_GIVEN)
def cholesky_of_a_factor_times_its_transpose(p=P, v=V):
    factor = la.cholesky(p) * v
    return la.cholesky(factor @ factor.T)


@case(variants="reverse", without=AS_GIVEN)
def generalised_eigenvectors(a=matrices(3, 3, kind="symmetric"), p=P):
    """They are orthonormal in the metric of `p`, and not in the plain one."""
    vectors = la.eigh(a, p)[1]
    return vectors @ vectors.T, abs(la.inv(vectors))
