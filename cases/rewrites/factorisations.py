"""Factorisations and quadratic forms that rewrites put together from those of the parts."""

import numpy as np
from pytensor.tensor import linalg as la

from conformance import case, each, floats, matrices

AS_GIVEN = "values shapes"


def promised(matrix, promise):
    from pytensor.assumptions.specify import assume

    return assume(matrix, **{promise: True})


def rotation(a):
    return promised(la.expm((a - a.T) / 8), "orthogonal")


STRUCTURES = each(
    kron=lambda a, w: la.kron(w, a),
    kron_of_wide_and_tall=lambda a, w: la.kron(w, (2 * w[::-1] + 1).T),
    blocks=lambda a, w: la.block_diag(w, a, 3 * w),
    blocks_transposed=lambda a, w: la.block_diag(w, (2 * w + 1).T).T,
    symmetric=lambda a, w: promised(a + a.T - 9 * np.eye(3), "symmetric"),
    orthogonal=lambda a, w: rotation(a),
    rotated=lambda a, w: w @ rotation(a),
    rotated_from_the_left=lambda a, w: rotation(a) @ w.T,
)


@case(variants="static", cross=True, without=AS_GIVEN, since="3.4.1", reference_only=True)
def svd(a=matrices(3, 3), w=matrices(2, 3), of=STRUCTURES, full=each(True, False)):
    """The vectors are not unique, but their lengths and the product are."""
    u, s, vh = la.svd(of(a, w), full_matrices=full)
    product = (u[:, : s.shape[0]] * s) @ vh[: s.shape[0]]
    return s, product, (u**2).sum(axis=0), (vh**2).sum(axis=1)


FORMS = each(
    columns=lambda b, solved: (b * solved(b)).sum(axis=0),
    rows=lambda b, solved: (b * solved(b)).sum(axis=1),
    all=lambda b, solved: (b * solved(b)).sum(),
    transposed=lambda b, solved: (b[:3, :3] * solved(b[:3, :3].T).T).sum(axis=1),
    product=lambda b, solved: b.T @ solved(b),
    of_another=lambda b, solved: (b[::-1] * solved(b)).sum(axis=0),
)


@case(without=AS_GIVEN, reference_only=True)
def quadratic_form(a=matrices(3, 3, kind="positive_definite"), b=floats(3, 4), form=FORMS):
    factors = [(la.cholesky(a, lower=lower), lower) for lower in (True, False)]
    return [form(b * n, lambda rhs, f=factor: la.cho_solve(f, rhs)) for n, factor in enumerate(factors, 2)]
