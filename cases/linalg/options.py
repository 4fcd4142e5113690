"""LAPACK's other paths: operands that may be overwritten, complex ones, pivoting and ordering."""

import numpy as np
import pytensor.tensor as pt
from pytensor.tensor import linalg

from conformance import case, each, floats, matrices

POSITIVE_DEFINITE = matrices(4, 4, kind="positive_definite")
# Eigenvalues on both sides of the imaginary axis and of the unit circle, two of them a complex pair.
SCATTERED = [[3.0, -20, 1, 4], [15, 2, -3, 1], [1, 2, -5, 6], [3, -1, 2, -30]]


def flattened(results):
    return [part for result in results for part in (result if isinstance(result, list | tuple) else [result])]


def on_temporaries(forms, *operands):
    """Each form gets copies of its own, which nothing else reads, and which it may therefore overwrite."""
    return flattened(form(*(x[:1, :1].inc(n) for x in operands)) for n, form in enumerate(forms, 1))


FACTORISATIONS = each(
    cholesky=[lambda a, b: linalg.cholesky(a), lambda a, b: linalg.cholesky(a, lower=False)],
    lu=[lambda a, b: linalg.lu_factor(a)],
    qr=[lambda a, b: linalg.qr(a)],
    svd=[lambda a, b: linalg.svd(a), lambda a, b: linalg.svd(a, compute_uv=False)],
    eigh=[lambda a, b: linalg.eigh(a, driver="evd"), lambda a, b: linalg.eigh(a, lower=False)],
    eigvalsh=[lambda a, b: linalg.eigvalsh(a)],
    generalised=[
        lambda a, b: linalg.eigh(a, pt.triu(b), lower=False),
        lambda a, b: linalg.eigvalsh(a, pt.tril(b)),
    ],
)


@case(variants="complex128", cross=True, determined=np.abs, since="3.0.0")
def factorised_in_place(a=POSITIVE_DEFINITE, b=POSITIVE_DEFINITE, by=FACTORISATIONS):
    return on_temporaries(by, a, b)


def solver(assume_a, lower=False):
    return lambda a, b: linalg.solve(a, b, assume_a=assume_a, lower=lower)


SOLVERS = each(
    general=[solver("gen")],
    symmetric=[solver("sym"), solver("her", lower=True), solver("pos")],
    triangular=[linalg.solve_triangular, lambda a, b: linalg.cho_solve((a, True), b)],
)


@case(variants="complex128 reverse", cross=True, without="values", since="3.0.0")
def solved_in_place(a=POSITIVE_DEFINITE, b=floats(4, 3), by=SOLVERS):
    return on_temporaries(by, a, b)


@case(
    variants="complex128",
    determined=np.abs,
    samples={"wide": {"a": SCATTERED[:3]}},
    without="empty",
    since="3.0.0",
)
def pivoted_qr(a=matrices(5, 3)):
    return flattened(linalg.qr(a, mode=mode, pivoting=True) for mode in ("full", "r", "raw"))


@case(
    variants="shape",
    determined=np.abs,
    samples={"scattered": {"a": SCATTERED}},
    without="sizes empty",
    since="3.0.0",
)
def ordered_qz(a=matrices(4, 4), b=POSITIVE_DEFINITE, output=each("real", "complex")):
    choices = [(None, True), ("lhp", False), ("rhp", True), ("iuc", True), ("ouc", False)]
    return flattened(linalg.qz(a, b, output, sort, eigenvalues) for sort, eigenvalues in choices)


def is_finite(result):
    return np.isfinite(result).all()


@case(
    variants="reverse",
    samples={"singular": {"a": [[1.0, 2, 0], [2, 4, 0], [0, 0, 1]]}},
    determined=is_finite,
    without="values shapes",
    since="3.0.0",
)
def solve_of_a_singular_band(a=matrices(3, 3, kind="tridiagonal"), b=floats(3)):
    return linalg.solve(a, b, assume_a="tridiagonal")
