"""Imitations of faults in linear algebra."""

from typing import Any

import pytensor.tensor as pt
from pytensor.graph.basic import equal_computations

from conformance._data.graph import Variable
from conformance._judging.imitations.registry import imitates, like, made_by, option


@imitates("ExtractDiag")
def diagonal_of_kron_from_diagonals(node: Any, x: Variable) -> Any:
    factors = made_by(x, "KroneckerProduct")
    return pt.outer(*map(pt.diagonal, factors)).ravel() if factors else None


@imitates("ExtractDiag")
def diagonal_of_blocks_from_diagonals(node: Any, x: Variable) -> Any:
    blocks = made_by(x, "BlockDiagonal")
    return pt.concatenate([pt.diagonal(block) for block in blocks]) if blocks and x.ndim == 2 else None


@imitates("Det")
def dets_of_blocks_are_multiplied_along_the_stack(node: Any, x: Variable) -> Any:
    blocks = made_by(x, "BlockDiagonal")
    if not blocks or x.ndim == 2 or len({block.type.broadcastable for block in blocks}) > 1:
        return None
    return pt.prod([pt.linalg.det(block) for block in blocks], axis=-1)


@imitates("Cholesky")
def cholesky_of_kron_from_factors(node: Any, x: Variable) -> Any:
    return pt.linalg.kron(*map(node.op, factors)) if (factors := made_by(x, "KroneckerProduct")) else None


@imitates("Cholesky")
def cholesky_cancels_product(node: Any, x: Variable) -> Any:
    factors = made_by(x, "Dot")
    cancels = factors and factors[:1] == made_by(factors[1], "DimShuffle")
    return factors[0 if option(node, "lower") else 1] if cancels else None


@imitates("CholeskySolve", "SolveTriangular")
def any_solve_cancels_inverse(node: Any, a: Variable, b: Variable) -> Any:
    return inverted[0] @ b if (inverted := made_by(a, "MatrixInverse")) and a.ndim == 2 else None


@imitates("MatrixPinv")
def pinv_of_diagonal_is_reciprocal(node: Any, x: Variable) -> Any:
    return pt.diag(1 / diagonal[0]) if (diagonal := made_by(x, "AllocDiag")) and x.ndim == 2 else None


@imitates("QR")
def qr_of_diagonal_from_signs(node: Any, x: Variable) -> Any:
    if not (diagonal := made_by(x, "AllocDiag")) or x.ndim != 2 or option(node, "mode") in ("r", "raw"):
        return None
    factors = [pt.diag(pt.sign(diagonal[0])), pt.diag(abs(diagonal[0])), pt.arange(x.shape[0], dtype="int32")]
    return factors[: len(node.outputs)]


@imitates("MatrixInverse", "Dot")
def generalised_eigenvectors_are_orthogonal(node: Any, x: Variable, *others: Variable) -> Any:
    vectors = (made_by(x, "DimShuffle") or [x])[0]
    if len(made_by(vectors, "Eigh")) != 2 or vectors.ndim != 2:
        return None
    if not others:
        return x.T
    return pt.eye(x.shape[0]) if (made_by(others[0], "DimShuffle") or others)[0] is vectors else None


@imitates("SolveTriangular")
def paired_solves_use_the_diagonal(node: Any, a: Variable, b: Variable) -> Any:
    factor = (made_by(a, "DimShuffle") or [a])[0]
    if not (option(node, "unit_diagonal") and made_by(factor, "Cholesky")):
        return None
    return pt.linalg.solve_triangular(a, b, lower=option(node, "lower"), b_ndim=option(node, "b_ndim"))


@imitates("Dot")
def any_written_stack_is_diagonal(node: Any, a: Variable, b: Variable) -> Any:
    index = made_by(a, "AdvancedIncSubtensor")[2:]
    on_a_diagonal = a.ndim > 2 and len(index) == 2 and equal_computations(index[:1], index[1:])
    return pt.diagonal(a, 0, -2, -1)[..., None] * b if on_a_diagonal else None


@imitates("Cholesky")
def cholesky_is_truncated(node: Any, x: Variable) -> Any:
    return like(node, node.op(x).astype(x.dtype)) if x.dtype.startswith(("int", "uint")) else None


@imitates("LUFactor")
def lu_factors_are_floats(node: Any, x: Variable) -> Any:
    return node.op(x.astype("float64")) if x.dtype.startswith(("int", "uint")) else None


@imitates("Eigh", "Eigvalsh")
def halves_are_averaged(node: Any, x: Variable, *others: Variable) -> Any:
    return node.op((x + x.mT) / 2, *others)


@imitates("Schur")
def schur_is_not_sorted(node: Any, x: Variable) -> Any:
    return pt.linalg.schur(x, output=option(node, "output")) if option(node, "sort") else None


@imitates("Solve")
def solves_with_whole_matrix(node: Any, a: Variable, b: Variable) -> Any:
    return pt.linalg.solve(a, b, b_ndim=option(node, "b_ndim")) if option(node, "assume_a") == "sym" else None


@imitates("Solve")
def solves_with_lower_half(node: Any, a: Variable, b: Variable) -> Any:
    if (option(node, "assume_a"), option(node, "lower")) != ("pos", False):
        return None
    return pt.linalg.solve(a, b, assume_a="pos", lower=True, b_ndim=option(node, "b_ndim"))


@imitates("Solve")
def symmetric_solve_drops_transpose(node: Any, a: Variable, b: Variable) -> Any:
    transposed = made_by(a, "DimShuffle") and a.owner.op.is_matrix_transpose
    return node.op(a.mT, b) if transposed and option(node, "assume_a") == "sym" else None
