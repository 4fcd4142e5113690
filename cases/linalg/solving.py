"""Linear systems."""

import numpy as np
import pytensor.tensor as pt
import scipy.linalg as sl

from conformance import case, each, floats, matrices

# LAPACK's answer for a non-finite right-hand side, or for no equations, is not specified.
REGULAR = "nan infinite extreme empty"


def from_half(a, lower):
    half = np.tril(a) if lower else np.triu(a)
    return half + half.conj().T - np.diag(np.diag(a))


@case(
    variants="layouts derivatives batched batched:b batched:a shape "
    "float32 float32:a int32:b int64 complex128",
    expect=np.linalg.solve,
    without=REGULAR,
)
def solve(a=matrices(4, 4), b=floats(4, 3)):
    return pt.linalg.solve(a, b)


@case(variants="grad batched batched+int32 batched:b+float32:b", expect=np.linalg.solve, without=REGULAR)
def solve_vector(a=matrices(4, 4), b=floats(4)):
    return pt.linalg.solve(a, b)


@case(variants="autodiff", expect=lambda a, b: np.linalg.solve(a.T, b), without=REGULAR)
def solve_transposed(a=matrices(4, 4), b=floats(4, 3)):
    return pt.linalg.solve(a, b, transposed=True)


# Only the named half may be read, so the other half holds other numbers.
@case(
    variants="autodiff",
    expect=lambda a, b, assume, lower: np.linalg.solve(from_half(a + np.triu(a, 1), lower), b),
    without=REGULAR,
    subject="Solve",
)
def solve_from_one_half(
    a=matrices(4, 4, kind="positive_definite"),
    b=floats(4, 3),
    assume=each("sym", "pos"),
    lower=each(False, True),
):
    return pt.linalg.solve(a + pt.triu(a, 1), b, assume_a=assume, lower=lower)


@case(variants="grad:b autodiff", expect=lambda a, b, assume: np.linalg.solve(a, b), without=REGULAR)
def solve_symmetric(
    a=matrices(4, 4, kind="positive_definite"), b=floats(4), assume=each("pos", "sym", "her")
):
    return pt.linalg.solve(a, b, assume_a=assume)


@case(
    variants="batched:b float32 autodiff float32:a int64", expect=np.linalg.solve, without=f"{REGULAR} unit"
)
def solve_tridiagonal(a=matrices(5, 5, kind="tridiagonal"), b=floats(5, 2)):
    return pt.linalg.solve(a, b, assume_a="tridiagonal")


@case(variants="reverse", expect=np.linalg.solve, without=f"{REGULAR} unit")
def solve_tridiagonal_for_a_vector(a=matrices(5, 5, kind="tridiagonal"), b=floats(5)):
    return pt.linalg.solve(a, b, assume_a="tridiagonal")


@case(
    variants="batched",
    expect=lambda a, b, transposed: np.linalg.solve(a.T if transposed else a, b),
    without="values short",
    since="3.0.0",
)
def tridiagonal_factor_and_solve(
    a=matrices(5, 5, kind="tridiagonal"), b=floats(5, 2), transposed=each(False, True)
):
    return pt.linalg.tridiagonal_lu_solve(
        pt.linalg.tridiagonal_lu_factor(a), b, b_ndim=2, transposed=transposed
    )


@case(
    variants="layouts derivatives static+grad batched batched:b float32 float32:a float32:b int32:b shape",
    expect=lambda a, b, lower, unit: sl.solve_triangular(a, b, lower=lower, unit_diagonal=unit),
    without=REGULAR,
)
def solve_triangular(
    a=matrices(4, 4, kind="symmetric"), b=floats(4, 3), lower=each(True, False), unit=each(False, True)
):
    return pt.linalg.solve_triangular(a, b, lower=lower, unit_diagonal=unit)


@case(
    variants="batched autodiff batched+float32:a batched+int64 reverse",
    expect=lambda a, b, trans: sl.solve_triangular(a, b, trans=trans),
    without=REGULAR,
)
def solve_triangular_vector(a=matrices(4, 4, kind="upper"), b=floats(4), trans=each(0, 1)):
    return pt.linalg.solve_triangular(a, b, trans=trans)


# Several sizes, since memory that a failed solver leaves unwritten may hold a NaN by chance.
@case(
    variants="reverse",
    samples={
        f"singular_{n}": {"a": np.tril(np.ones((n, n))) * (np.arange(n) < n - 1), "b": np.arange(2.0, n + 2)}
        for n in (2, 3, 7)
    },
    determined=lambda x: np.isfinite(x).all(),
    expect=lambda a, b, triangular: b * (1 if a[-1, -1] else np.nan),
    without="values shapes",
)
def singular_system_is_not_finite(a=matrices(2, 2, kind="lower"), b=floats(2), triangular=each(True, False)):
    return pt.linalg.solve_triangular(a, b, lower=True) if triangular else pt.linalg.solve(a, b)


@case(
    variants="fortran derivatives static+grad batched:b float32 float32:c",
    expect=lambda c, b, lower: sl.cho_solve((c, lower), b),
    without=REGULAR,
)
def cho_solve(c=matrices(4, 4, kind="positive_definite"), b=floats(4, 3), lower=each(True, False)):
    return pt.linalg.cho_solve((c, lower), b)


@case(
    variants="autodiff batched:b+int32:b shape",
    expect=lambda c, b: sl.cho_solve((c, False), b),
    without=REGULAR,
)
def cho_solve_vector(c=matrices(4, 4, kind="upper"), b=floats(4)):
    return pt.linalg.cho_solve((c, False), b)


@case(
    variants="derivatives float32:a",
    expect=lambda a, b, trans: np.linalg.solve(a.T if trans else a, b),
    without=REGULAR,
)
def lu_solve(a=matrices(4, 4), b=floats(4, 3), trans=each(False, True)):
    return pt.linalg.lu_solve(pt.linalg.lu_factor(a), b, trans=trans)


@case(
    variants="autodiff",
    expect=lambda a, b, c: (np.linalg.solve(a, b), np.linalg.solve(a.T, c)),
    without=REGULAR,
)
def two_solves_share_a_matrix(a=matrices(4, 4), b=floats(4), c=floats(4, 2)):
    return pt.linalg.solve(a, b), pt.linalg.solve(a.T, c)


@case(variants="batched", expect=lambda a, b: np.linalg.lstsq(a, b)[0], without="values short")
def lstsq(a=matrices(5, 3), b=floats(5, 2)):
    return pt.linalg.lstsq(a, b, -1.0)[0]


@case(
    variants="shape batched",
    expect=lambda a, b: np.linalg.solve(a, b.ravel()),
    without="values shapes",
    subject="TensorSolve",
)
def tensorsolve(a=matrices(6, 6), b=floats(2, 3)):
    return pt.linalg.tensorsolve(a.reshape((2, 3, 6)), b)


@case(variants="derivatives shape batched", expect=sl.solve_sylvester, without="values short", since="3.0.0")
def sylvester(
    a=matrices(3, 3, kind="positive_definite"), b=matrices(2, 2, kind="positive_definite"), q=floats(3, 2)
):
    return pt.linalg.solve_sylvester(a, b, q)


@case(
    variants="shape batched",
    expect=lambda a, b, q: sl.solve_sylvester(a, b, q),
    without="values short",
    since="3.0.0",
)
def triangular_sylvester(a=matrices(3, 3, kind="upper"), b=matrices(2, 2, kind="upper"), q=floats(3, 2)):
    from pytensor.tensor.linalg.solvers.linear_control import TRSYL

    return TRSYL()(a, b, q)


@case(variants="autodiff", expect=sl.solve_continuous_lyapunov, without="values short")
def continuous_lyapunov(a=matrices(3, 3, kind="positive_definite"), q=floats(3, 3)):
    return pt.linalg.solve_continuous_lyapunov(a, q)


@case(
    variants="autodiff shape reverse batched",
    expect=lambda a, q, method: sl.solve_discrete_lyapunov(a, q),
    without="values shapes",
)
def discrete_lyapunov(
    a=matrices(3, 3, kind="contraction"), q=floats(3, 3), method=each("bilinear", "direct")
):
    return pt.linalg.solve_discrete_lyapunov(a, q, method=method)


@case(
    variants="reverse autodiff second forward shape batched",
    expect=sl.solve_discrete_are,
    without="values short",
)
def discrete_riccati(
    a=matrices(3, 3, kind="contraction"),
    b=floats(3, 2),
    q=matrices(3, 3, kind="positive_definite"),
    r=matrices(2, 2, kind="positive_definite"),
):
    return pt.linalg.solve_discrete_are(a, b, q, r)
