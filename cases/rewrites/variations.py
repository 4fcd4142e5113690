"""Graphs that `fuzz --rewrite` found a rewrite to get wrong, each with the values that show it."""

import numpy as np
import pytensor.tensor as pt

from conformance import case, fixed


def assume(matrix, **facts):
    from pytensor.assumptions.specify import assume

    return assume(matrix, **facts)


@case(reference_only=True)
def integer_to_a_float_power(x=fixed([50000, 3], dtype="int32"), n=fixed([100000, 2])):
    return x ** np.float64(2), n ** np.float64(4)


@case(reference_only=True)
def one_over_a_small_integer(x=fixed([3, 7], dtype="uint8")):
    return np.float64(1) / x


@case(reference_only=True)
def log_of_one_plus_a_small_integer(x=fixed([1, 6], dtype="uint8")):
    return pt.log(np.float64(1) + x)


@case(reference_only=True)
def float_constant_among_small_integers(x=fixed([19, 200], dtype="uint8"), y=fixed([19, 100], dtype="uint8")):
    return np.float64(1) * x * y, np.float64(0) + x + y


@case(reference_only=True)
def products_of_powers_of_small_integers(p=fixed([0.6, 0.3]), y=fixed([True, False]), z=fixed([True, True])):
    return p**y * p**z, pt.exp(y) * pt.exp(z)


@case(reference_only=True)
def stabilised_functions_of_unsigned(x=fixed([1, 2], dtype="uint8")):
    return pt.log(pt.sigmoid(x)), 1 + pt.erf(x)


@case(reference_only=True)
def log_of_summed_exps_of_unsigned(x=fixed([1, 2], dtype="uint8")):
    return pt.log(pt.exp(x).sum())


@case(reference_only=True)
def product_of_scaled_flags(s=fixed(-4.0), x=fixed([True, True, True])):
    return pt.prod(s * x)


@case(reference_only=True)
def set_to_a_sum_of_three(x=fixed([1.0, 2.0, 3.0]), y=fixed([10.0, 20.0]), z=fixed([100.0, 200.0])):
    i = pt.constant([2, 0])
    return x[i].set(pt.add(x[i], y, z))


@case(reference_only=True)
def two_writes_of_small_integers(
    x=fixed([1.0, 2.0, 3.0]), a=fixed([100, 1], dtype="int8"), b=fixed([100, 2], dtype="int8")
):
    return x[1:].inc(a)[1:].inc(b)


@case(reference_only=True)
def product_read_by_indices_of_two_ranks(
    a=fixed(np.arange(8.0).reshape(2, 2, 2)), b=fixed(np.arange(8.0).reshape(2, 2, 2) + 1)
):
    a, b = (pt.specify_shape(v, (2, 2, 2)) for v in (a, b))
    return (a @ b)[:, np.array([[1], [0]]), np.array([0, 1])]


@case(reference_only=True)
def length_of_a_range_to_a_negative_stop(n=fixed(-2)):
    return pt.arange(n).shape[0]


@case(reference_only=True)
def generalised_eigenvectors_times_their_transpose(
    a=fixed([[4.0, 1.0], [1.0, 3.0]]), b=fixed([[2.0, 0.5], [0.5, 5.0]])
):
    v = pt.linalg.eigh(a, b)[1]
    return v @ v.T


@case(reference_only=True)
def product_with_a_diagonal_on_the_first_axes(
    x=fixed(np.arange(9.0).reshape(3, 3)), y=fixed(np.arange(27.0).reshape(3, 3, 3))
):
    i = pt.arange(3)
    return pt.zeros((3, 3, 3))[i, i].set(x) @ y


@case(reference_only=True, since="3.4.1")
def determinant_of_a_permutation_by_negative_indices(i=fixed([-3, 1, -1])):
    return pt.linalg.det(assume(pt.eye(3)[:, i], permutation=True))


@case(reference_only=True)
def determinant_of_a_kronecker_product_of_stacks(
    a=fixed(np.arange(8.0).reshape(2, 2, 2) + np.eye(2)), b=fixed(np.arange(8.0).reshape(2, 2, 2) - np.eye(2))
):
    return pt.linalg.det(pt.linalg.kron(a, b))


@case(reference_only=True, since="3.4.1")
def kronecker_product_of_wide_diagonals(
    a=fixed([[1.0, 0.0, 0.0], [0.0, 2.0, 0.0]]), b=fixed([[3.0, 0.0], [0.0, 4.0]])
):
    return pt.linalg.kron(assume(a, diagonal=True), assume(b, diagonal=True))


@case(reference_only=True, since="3.4.1")
def cholesky_of_the_square_of_a_wide_triangle(a=fixed([[1.0, 0.0, 0.0], [0.5, 2.0, 0.0]])):
    lower = assume(a, lower_triangular=True)
    return pt.linalg.cholesky(lower @ lower.T)


@case(reference_only=True)
def empty_sums_of_what_is_not_finite(n=fixed(0), s=fixed(0.0)):
    return pt.alloc(-np.inf, n).sum(), (pt.arange(n) / s).sum()


@case(reference_only=True)
def comparisons_that_only_nan_fails(x=fixed([np.nan, 1.0])):
    return pt.neq(x, x), pt.le(x, x), pt.abs(x) >= 0


@case(reference_only=True)
def sign_of_a_maximum_with_nan(x=fixed([np.nan, 2.0])):
    return pt.sign(pt.maximum(x, 1))


@case(reference_only=True)
def exp_of_log1mexp_near_zero(x=fixed([-1e-18, -1.0])):
    return pt.exp(pt.log1mexp(x))


@case(reference_only=True)
def sum_of_squares_with_a_broadcast_column(w=fixed(np.ones((2, 3))), g=fixed(np.ones((2, 1)))):
    return pt.sqr(w[None] * g[:, None]).sum(axis=(1, 2))


@case(reference_only=True)
def sum_of_squares_with_small_integers(w=fixed(np.ones((2, 3))), g=fixed(np.full((2, 3), 12), dtype="int8")):
    return pt.sqr(w[None] * g[:, None]).sum(axis=(1, 2))


@case(reference_only=True)
def diagonal_outside_a_band_matrix(x=fixed([1.0, 2.0])):
    return pt.diagonal(pt.diag(x), offset=-4)


@case(reference_only=True)
def product_of_stacks_of_empty_matrices(a=fixed(np.zeros((2, 2, 3, 0))), b=fixed(np.zeros((2, 2, 0, 3)))):
    return a @ b


@case(reference_only=True)
def cumsum_of_broadcast_flags(x=fixed([True, False]), n=fixed(3)):
    return pt.cumsum(pt.alloc(x, n, 2), axis=0)


@case(reference_only=True)
def stabilised_functions_of_flags(x=fixed([True, False])):
    return 1 - pt.sigmoid(x), 1 + pt.erf(x)


@case(reference_only=True, since="3.4.1")
def structured_integer_matrices(n=fixed([3, 1]), p=fixed([[0, 1], [1, 0]])):
    return pt.linalg.eigvalsh(pt.diag(n)), pt.linalg.inv(assume(p, orthogonal=True))


@case(reference_only=True)
def reductions_to_another_dtype(x=fixed([1.0, 2.0], dtype="float32"), n=fixed([2, 3], dtype="uint8")):
    return pt.log(pt.exp(x).sum(dtype="float64")), pt.log(pt.prod(n))


@case(reference_only=True)
def log_of_minus_expm1_with_a_wider_constant(x=fixed([-1.0, -2.0], dtype="float32")):
    return pt.log(np.float64(-1) * pt.expm1(x))


@case(reference_only=True)
def row_of_a_matrix_with_specified_rows(x=fixed(np.ones((2, 3))), n=fixed(2)):
    return pt.specify_shape(x, (n, None))[1]


@case(reference_only=True)
def power_of_infinity(x=fixed([0.5, 1.0])):
    return x**np.inf


@case
def mask_of_the_first_axes(x=fixed([[1.0, 2.0], [3.0, 4.0]]), mask=fixed([True, False])):
    return x[mask].set(0.0), x[mask].sum()


@case(reference_only=True)
def fraction_added_to_integers_and_read_back(x=fixed([1, 2, 3, 4, 5]), y=fixed([1.0, 1.0, -1.8])):
    return x[[4, 0, 2]].inc(y)[[2, 0, 4]]


@case(reference_only=True)
def product_with_an_identity_of_no_rows(x=fixed(np.zeros((0, 2))), n=fixed(0)):
    return pt.eye(n) @ x


@case(only_on="jax")
def mask_with_a_result_of_another_dtype(x=fixed([1, 2, 3])):
    return x[np.array([True, False, True])].set(0.5)
