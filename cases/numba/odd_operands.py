"""Operands of a dtype or a size that an Op's dispatch did not foresee."""

import numpy as np
import pytensor.tensor as pt
import scipy.linalg

from conformance import case, each, fixed, floats, matrices

OPTIONS = {"only_on": "numba", "without": "values shapes static"}


@case(**OPTIONS, expect=lambda a: scipy.linalg.lu(a * 1.0))
def lu_of_integers(a=fixed([[1, 2, 25], [17, 2, 0], [2, -19, 1]])):
    return pt.linalg.lu(a)


@case(**OPTIONS, expect=lambda a, b, op: scipy.linalg.eigvalsh(a, b))
def generalised_eigenvalues_of_two_dtypes(
    a=matrices(3, 3, kind="symmetric"),
    b=fixed([[20, 2, 4], [2, 21, 1], [4, 1, 24]], dtype="float32"),
    op=each(eigh=lambda a, b: pt.linalg.eigh(a, b)[0], eigvalsh=pt.linalg.eigvalsh),
):
    return op(a, b)


@case(**OPTIONS, expect=np.zeros_like)
def log_softmax_over_no_axes(x=floats(2, 3)):
    return pt.special.log_softmax(x, axis=())


@case(**OPTIONS, expect=np.linalg.solve)
def tridiagonal_solves_of_two_rows(a=matrices(2, 2, kind="tridiagonal"), b=floats(3, 2, 4)):
    return pt.linalg.solve(a, b, assume_a="tridiagonal")
