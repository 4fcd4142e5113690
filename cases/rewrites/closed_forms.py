"""Each option of a solve or a factorisation, on matrices for which a rewrite has a closed form."""

import numpy as np
import pytensor.tensor as pt
from pytensor.tensor import linalg as la

from conformance import case, each, fixed, floats, matrices

AS_GIVEN = "values shapes"
V = floats(3, low=0.5)
SIGNS = np.array([1.0, -1.0, 1.0])
# On both sides of zero and of the unit circle, also as quotients. Then also on them.
SCATTERED = fixed([0.5, -3.0, 1.5, -0.25, 4.0], [-3.0, 0.0, 1.0, -0.25, 4.0], [0.5, 3.0, -1.0, 0.0, -4.0])
DIVISORS = fixed([2.0, 1.25, -0.5, -1.0, 3.0], [2.0, 1.25, 1.0, -1.0, 3.0], [2.0, 1.25, 1.0, -1.0, 3.0])
IS_FIRST = {
    "lhp": lambda w: w < 0,
    "rhp": lambda w: w > 0,
    "iuc": lambda w: abs(w) < 1,
    "ouc": lambda w: abs(w) > 1,
}
SOLVERS = (
    la.solve,
    la.solve_triangular,
    lambda a, b, **options: la.solve_triangular(a, b, unit_diagonal=True, **options),
    lambda a, b, **options: la.cho_solve((a, True), b, **options),
)


def closed_form(function=None, **options):
    return case(function, without=AS_GIVEN, reference_only=True, since="3.0.0", **options)


def diagonals(v):
    return pt.basic.alloc_diag(v, axis1=-2, axis2=-1)


@closed_form(variants="reverse")
def solves_with_a_diagonal(v=V, b=floats(3), c=floats(3, 3), stack=floats(2, 3, low=0.5)):
    sides = (b, 1), (c, 2)
    return [
        *(solve(pt.diag(v), side, b_ndim=ndim) for solve in SOLVERS for side, ndim in sides),
        *(solve(diagonals(stack), side, b_ndim=ndim) for solve in SOLVERS[::3] for side, ndim in sides),
    ]


@closed_form(variants="reverse")
def solve_with_a_stack_of_unit_diagonals(stack=floats(2, 3, low=0.5), b=floats(3)):
    return la.solve_triangular(diagonals(stack), b, unit_diagonal=True)


@closed_form(variants="reverse")
def solves_of_one_equation(a=floats(2, 1, 1, low=0.5), b=floats(1), c=floats(1, 3)):
    return [solve(a, side, b_ndim=side.ndim) for solve in SOLVERS for side in (b, c)]


@closed_form(variants="reverse")
def solves_for_stacks_of_vectors(a=matrices(3, 3), b=floats(2, 4, 3)):
    return [solve(a + n, b, b_ndim=1) for n, solve in enumerate(SOLVERS)]


@closed_form(variants="reverse")
def solves_with_declared_blocks(p=matrices(3, 3), q=matrices(2, 2), b=floats(5, 4)):
    p, q = pt.specify_shape(p, (3, 3)), pt.specify_shape(q, (2, 2))
    return (
        la.solve(la.block_diag(p, q), la.block_diag(p.T, q + 1)),
        la.solve(la.block_diag(q, p), la.block_diag(p, q)),
        la.solve(la.block_diag(2 * p, q), b),
    )


@closed_form(determined=np.abs)
def with_an_orthogonal_factor(a=matrices(2, 3, 3), b=floats(3), c=floats(3, 2)):
    stack, one = la.svd(a)[0], la.svd(a[0].T)[0]
    # Each product holds the factor twice, so its free signs drop out.
    return (
        stack @ stack.mT,
        stack.mT @ stack,
        one.T @ one,
        one @ la.solve(one, b),
        stack @ la.solve(stack, c, b_ndim=2),
    )


@closed_form(determined=np.abs)
def more_factors_of_diagonals(v=V, w=V):
    d, e = pt.diag(v), pt.diag(w * SIGNS)
    return *la.eigh(e, d), la.eigvalsh(e, None), la.qr(e, mode="r"), *la.qr(2 * e, mode="raw")


@closed_form
def ordered_schur_of_a_diagonal(v=SCATTERED):
    """The order within each of the two groups is free. Unlike `qz`, `schur` includes two boundaries."""
    results = []
    for sort, is_first in (IS_FIRST | {"rhp": lambda w: w >= 0, "iuc": lambda w: abs(w) <= 1}).items():
        t, z = la.schur(pt.diag(v), sort=sort)
        results += [is_first(pt.diagonal(t)), z @ t @ z.T]
    return results


@closed_form
def ordered_qz_of_diagonals(v=SCATTERED, w=DIVISORS):
    """Where the rewrite puts a boundary depends on the processor, as the ties of NumPy's `argsort` do."""
    results = []
    for sort, is_first in IS_FIRST.items():
        s, t, alpha, beta, q, z = la.qz(pt.diag(v), pt.diag(w), sort=sort, return_eigenvalues=True)
        results += [is_first(alpha.real / beta), q @ s @ z.T, q @ t @ z.T]
    return results


@closed_form
def determinants_of_factors(a=matrices(2, 3, 3)):
    (_, lower, upper), (q, r) = la.lu(a), la.qr(2 * a)
    return (
        la.det(lower),
        la.det(upper),
        abs(la.det(q)),
        abs(la.det(r)),
        pt.sqr(la.det(la.svd(3 * a)[2])),
        abs(la.det(4 * a)) / la.svd(4 * a, compute_uv=False)[:, 0],
        abs(la.det(5 * a)) / la.svd(5 * a)[1][:, 0],
    )


@closed_form
def of_a_scaled_identity(
    v=V, s=floats(low=0.5), stack=floats(2, 3, 3, low=0.5), to=each("inv", "det", "cholesky")
):
    return [getattr(la, to)(pt.eye(3) * scale) for scale in (s, v, v[:, None], stack[0], stack)]


@closed_form
def two_solves_that_read_the_same_half(
    a=matrices(3, 3, kind="positive_definite"), b=floats(3), assume=each("sym", "pos")
):
    """The second is what the gradient of the first adds."""
    upper = pt.triu(a)
    return la.solve(upper, b, assume_a=assume), la.solve(upper.T, 2 * b, assume_a=assume, lower=True)
