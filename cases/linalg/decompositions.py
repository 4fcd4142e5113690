"""Factorisations. Where signs are free, the case compares magnitudes and the product of the factors."""

import numpy as np
import pytensor
import pytensor.tensor as pt
import scipy.linalg as sl

from conformance import case, each, matrices

POSITIVE_DEFINITE = matrices(4, 4, kind="positive_definite")
SYMMETRIC = matrices(4, 4, kind="symmetric")
# LAPACK wrappers differ on whether an empty matrix is an error.
NOT_EMPTY = "empty empty_last"


@case(
    variants="layouts derivatives static+grad batched float32 int64 complex128 batched+int64",
    expect=lambda a, lower: sl.cholesky(a, lower=lower),
    without=NOT_EMPTY,
)
def cholesky(a=POSITIVE_DEFINITE, lower=each(True, False)):
    return pt.linalg.cholesky(a, lower=lower)


@case(
    variants="autodiff reverse",
    expect=lambda a, lower: sl.cholesky(a + np.triu(a, 1), lower=lower),
    without=NOT_EMPTY,
)
def cholesky_reads_one_half(a=POSITIVE_DEFINITE, lower=each(True, False)):
    return pt.linalg.cholesky(a + pt.triu(a, 1), lower=lower)


@case(
    variants="shape reverse",
    samples={"indefinite": {"a": [[1.0, 2], [2, 1]]}},
    determined=lambda factor: np.where(np.isnan(factor).any(), np.nan, factor),
    without="shapes",
    since="3.0.0",
)
def cholesky_of_indefinite_is_nan(a=POSITIVE_DEFINITE):
    return pt.linalg.cholesky(a)


def log_determinant(a):
    return 2 * pt.log(pt.diagonal(pt.linalg.cholesky(a), axis1=-2, axis2=-1)).sum(-1)


@case(
    variants="autodiff",
    quick=True,
    expect=lambda a: np.linalg.slogdet(a)[1],
    without="short",
    source="pymc-devs/pytensor#2387",
)
def batched_log_determinant(a=matrices(5, 3, 3, kind="positive_definite", dtype="float32")):
    return log_determinant(a)


@case(
    quick=True,
    expect=lambda a: 2 * np.tril(np.linalg.inv(a)) - np.linalg.inv(a) * np.eye(3),
    without="short all_long",
    subject="Cholesky AdvancedIncSubtensor",
    source="pymc-devs/pytensor#2387",
)
def gradient_of_batched_log_determinant(a=matrices(5, 3, 3, kind="positive_definite", dtype="float32")):
    return pytensor.grad(log_determinant(a).sum(), a)


@case(
    variants="fortran derivatives batched float32 shape",
    expect=lambda a, form: sl.lu(a, **form),
    without=NOT_EMPTY,
)
def lu(a=matrices(4, 4), form=each(matrix={}, permuted={"permute_l": True}, indices={"p_indices": True})):
    return pt.linalg.lu(a, **form)


@case(variants="fortran batched float32 int32 autodiff shape", expect=sl.lu_factor, without=NOT_EMPTY)
def lu_factor(a=matrices(4, 4)):
    return pt.linalg.lu_factor(a)


@case(variants="batched", without=NOT_EMPTY, subject="PivotToPermutations", since="3.0.0")
def pivots_to_permutation(a=matrices(4, 4), inverse=each(False, True)):
    return pt.linalg.pivot_to_permutation(pt.linalg.lu_factor(a)[1], inverse=inverse)


@case(
    variants="fortran float32 int32 shape",
    determined=np.abs,
    expect=lambda a: sl.qr(a, mode="economic"),
    without=NOT_EMPTY,
)
def qr_economic(a=matrices(5, 3)):
    return pt.linalg.qr(a, mode="economic")


@case(variants="batched", cross=True, expect=lambda a, mode: a, without=NOT_EMPTY, subject="QR")
def qr_multiplies_back(a=matrices(5, 3), mode=each("full", "economic")):
    q, r = pt.linalg.qr(a, mode=mode)
    return q @ r


@case(determined=np.abs, expect=lambda a, mode: sl.qr(a, mode=mode), without=NOT_EMPTY)
def qr_of_wide(a=matrices(3, 5), mode=each("full", "r")):
    return pt.linalg.qr(a, mode=mode)


@case(variants="shape", determined=np.abs, without=NOT_EMPTY)
def qr_in_other_forms(
    a=matrices(5, 3),
    form=each(pivoted={"mode": "economic", "pivoting": True}, r={"mode": "r"}, raw={"mode": "raw"}),
):
    return pt.linalg.qr(a, **form)


@case(variants="grad", without="short", subject="QR")
def qr_diagonal(a=matrices(4, 3)):
    return abs(pt.diagonal(pt.linalg.qr(a, mode="economic")[1]))


@case(variants="fortran derivatives batched float32 int32", expect=sl.svdvals, without=NOT_EMPTY)
def singular_values(a=matrices(5, 3)):
    return pt.linalg.svd(a, compute_uv=False)


@case(
    variants="batched float32 autodiff shape",
    determined=np.abs,
    expect=lambda a: np.linalg.svd(a, False),
    without=NOT_EMPTY,
)
def svd_reduced(a=matrices(5, 3)):
    return pt.linalg.svd(a, full_matrices=False)


@case(expect=lambda a: (a, np.eye(5)), without="shapes", subject="SVD")
def svd_full_multiplies_back(a=matrices(3, 5)):
    u, s, vt = pt.linalg.svd(a, full_matrices=True)
    return (u * s) @ vt[:3], vt @ vt.T


@case(
    variants="fortran batched float32 int32 autodiff",
    expect=lambda a: (np.linalg.eigvalsh(a), a),
    without=NOT_EMPTY,
    subject="Eigh",
)
def eigh_multiplies_back(a=SYMMETRIC):
    w, v = pt.linalg.eigh(a)
    return w, (v * w) @ v.T


@case(
    variants="derivatives",
    determined=np.abs,
    expect=lambda a, half: np.linalg.eigh(a + np.triu(a, 1), half),
    without=NOT_EMPTY,
    subject="Eigh",
)
def eigh_reads_one_half(a=SYMMETRIC, half=each("L", "U")):
    return pt.linalg.eigh(a + pt.triu(a, 1), UPLO=half)


@case(
    variants="autodiff shape constant:a", determined=np.abs, expect=sl.eigh, without=NOT_EMPTY, since="3.0.0"
)
def generalised_eigh(a=SYMMETRIC, b=POSITIVE_DEFINITE):
    return pt.linalg.eigh(a, b)


@case(
    variants="float32 autodiff reverse",
    expect=lambda a, lower: sl.eigvalsh(a + np.triu(a, 1), lower=lower),
    without=NOT_EMPTY,
    subject="Eigvalsh",
    since="3.0.0",
)
def eigvalsh(a=SYMMETRIC, lower=each(True, False)):
    return pt.linalg.eigvalsh(a + pt.triu(a, 1), None, lower=lower)


@case(
    variants="grad:b autodiff second forward shape", expect=sl.eigvalsh, without=NOT_EMPTY, subject="Eigvalsh"
)
def generalised_eigvalsh(a=SYMMETRIC, b=POSITIVE_DEFINITE):
    return pt.linalg.eigvalsh(a, (b + b.T) / 2)


@case(
    variants="batched float32 shape",
    determined=lambda w: np.stack([np.sort(w.real), np.sort(w.imag)]),
    expect=np.linalg.eigvals,
    without=NOT_EMPTY,
    samples={"rotation": {"a": [[0.0, -1], [1, 0]]}},
    since="3.0.0",
)
def eigenvalues(a=matrices(4, 4)):
    return pt.linalg.eig(a)[0]


@case(expect=lambda a: 0 * a, without=NOT_EMPTY, subject="Eig", since="3.0.0")
def eigenvectors_leave_no_residual(a=matrices(4, 4)):
    w, v = pt.linalg.eig(a)
    return abs(a @ v - v * w)


@case(variants="batched", expect=lambda a, output: a, without=NOT_EMPTY, subject="Schur", since="3.0.0")
def schur_multiplies_back(a=matrices(4, 4), output=each("real", "complex")):
    t, z = pt.linalg.schur(a, output=output)
    return z @ t @ z.conj().T


@case(variants="shape", without="shapes", subject="Schur", since="3.0.0")
def schur_sorted(a=matrices(3, 3, kind="symmetric"), sort=each("lhp", "rhp")):
    return pt.sign(pt.diagonal(pt.linalg.schur(a, sort=sort)[0]))


@case(variants="batched", expect=lambda a, b, output: (a, b), without="short", subject="QZ", since="3.0.0")
def qz_multiplies_back(
    a=matrices(3, 3), b=matrices(3, 3, kind="positive_definite"), output=each("real", "complex")
):
    s, t, q, z = pt.linalg.qz(a, b, output=output)
    return q @ s @ z.conj().T, q @ t @ z.conj().T
