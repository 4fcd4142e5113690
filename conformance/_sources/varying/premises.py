"""What an Op takes for granted and does not check. Where that is false, no answer is the right one."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from conformance._data.comparing import dense
from conformance._execution.graphs import ops as _ops
from conformance._execution.graphs.scans import Loop
from conformance._sources.varying.matrices import STRUCTURES
from conformance._sources.varying.roles import is_linear_algebra

# From the values of a node's operands.
Premise = Callable[[Sequence[Any]], bool]
_WORST_CONDITION = 1e3
_SOLVED_AS = {
    "sym": "symmetric",
    "her": "symmetric",
    "pos": "positive_definite",
    "tridiagonal": "tridiagonal",
}
_SOLVED_AS |= {
    "diagonal": "diagonal",
    "lower triangular": "lower_triangular",
    "upper triangular": "upper_triangular",
}
# By Op: the structure of each operand.
_NEEDED_BY = {
    "Cholesky": ["positive_definite"],
    **{name: ["symmetric", "positive_definite"] for name in ("Eigh", "Eigvalsh")},
}
_ONLY_ARRANGE = ("BlockDiagonal", "KroneckerProduct")
_CHECK_LENGTHS = ("Elemwise", "Dot", "Join", "Scan", "Reshape")
_PRODUCTS = ("Dot", "BatchedDot", "Dot22", "Gemm", "Gemv", "StructuredDot", "Einsum")
# Their factors are determined only up to signs and order.
WITH_FREE_SIGNS = ("Eig", "Eigh", "SVD", "QR", "Schur", "QZ")
# By Op: its results, or a bound on them, from its operands as floats.
_WITHOUT_OVERFLOW: dict[str, Callable[..., Any]] = {
    "Add": lambda *terms: reduce(np.add, terms),
    "Mul": lambda *factors: reduce(np.multiply, factors),
    "Sub": np.subtract,
    "Neg": np.negative,
    "Abs": np.abs,
    "Sqr": np.square,
    "Pow": np.power,
    "IntDiv": np.floor_divide,
    "Mod": np.mod,
    "Cast": np.trunc,
    "Dot": lambda left, right: np.abs(left) @ np.abs(right),
    "Sum": lambda terms: np.abs(terms).sum(),
    "Prod": lambda factors: np.maximum(1, np.abs(factors)).prod(),
    **dict.fromkeys(
        ("IncSubtensor", "AdvancedIncSubtensor", "AdvancedIncSubtensor1"),
        lambda base, terms, *_: np.append(terms, np.abs(base).max(initial=0) + np.abs(terms).sum()),
    ),
}


def premises_of(node: Any) -> list[Premise]:
    op = _ops.core_of(node.op)
    name, found = type(op).__name__, list[Premise]()
    if name == "CumOp":
        name = "Sum" if op.mode == "add" else "Prod"
    if name in _WITHOUT_OVERFLOW and getattr(node.outputs[0], "dtype", "").startswith(("int", "uint")):
        found.append(lambda values: _fits(_WITHOUT_OVERFLOW[name], values, node.outputs[0].dtype))
    if name in ("Add", "Mul") and len(node.inputs) > 2:
        found.append(lambda values: _starts_without_overflow(_WITHOUT_OVERFLOW[name], values))
    if name == "SpecifyAssumptions":
        found.append(lambda values: all(_is_so(key, state, values[0]) for key, state in op.assumptions))
    if name in _PRODUCTS or is_linear_algebra(op):
        # Whether zero times infinity is NaN depends on the library.
        found.append(lambda values: all(np.isfinite(dense(value)).all() for value in values))
    if is_linear_algebra(op) and name not in _ONLY_ARRANGE:
        found.append(lambda values: _is_well_posed(op, values))
    if name in _OF_OPERANDS:
        found.append(lambda values: bool(_OF_OPERANDS[name](op, *values)))
    if name == "Scan" and (loop := Loop.of(node)):
        found.append(lambda values: loop.is_regular(dict(zip(node.inputs, values, strict=True)).__getitem__))
    if name.startswith("Advanced"):
        found.append(lambda values: _are_checked(values[2 if "IncSubtensor" in name else 1 :]))
    checked = node.inputs[1:] if "Subtensor" in name and name != "Subtensor" else node.inputs
    arrays = [v for v in checked if getattr(v, "ndim", 0)]
    may_broadcast = "IncSubtensor" in name or name == "Alloc" or hasattr(op, "dist_params") or len(arrays) > 1
    if may_broadcast and type(node.op).__name__ not in _CHECK_LENGTHS:
        found.append(lambda values: not _may_broadcast_unchecked(checked, values[-len(checked) :]))
    return found


def _fits(exactly: Callable[..., Any], values: Sequence[Any], dtype: str) -> bool:
    """Overflow is undefined for integers, and so is a NaN."""
    exact, limits = exactly(*(np.real(value).astype("float64") for value in values)), np.iinfo(dtype)
    return bool(np.all((exact >= limits.min) & (exact <= limits.max) & (np.abs(exact) < 2.0**63)))


def _starts_without_overflow(exactly: Callable[..., Any], values: Sequence[Any]) -> bool:
    """Python goes from left to right, each time in the dtype of the operands so far."""
    starts = ((values[:n], np.result_type(*values[:n])) for n in range(2, len(values)))
    return all(
        dtype.kind == "f" or (dtype.kind != "b" and _fits(exactly, start, dtype.name))
        for start, dtype in starts
        if dtype.kind != "c"
    )


def _is_so(key: Any, state: Any, value: np.ndarray) -> bool:
    name = getattr(key, "name", key)
    holds: Any
    if name == "unique_indices":
        # A negative one may stand for another, on an axis whose length is not known here.
        holds = np.unique(value).size == value.size and ((value < 0).all() or (value >= 0).all())
    elif name == "unit_magnitude":
        holds = np.allclose(np.abs(value), 1, 0, 1e-6)
    else:
        holds = STRUCTURES[name](value)
    return bool(holds) == (getattr(state, "name", "TRUE") == "TRUE")


def _is_well_posed(op: Any, values: Sequence[np.ndarray]) -> bool:
    name, matrix = type(op).__name__, values[0]
    # LAPACK has no small integers, and the Ops disagree on the float to take for them.
    if any(value.itemsize < 4 or 0 in value.shape[-2:] for value in values):
        return False
    structure = (
        "symmetric" if getattr(op, "hermitian", False) else _SOLVED_AS.get(getattr(op, "assume_a", ""))
    )
    structures = _NEEDED_BY.get(name, [structure] if structure else [])
    if not all(STRUCTURES[one](value) for one, value in zip(structures, values, strict=False)):
        return False
    if matrix.ndim < 2 or "Tridiagonal" in name:
        return True
    # The vectors that complete a basis are not determined.
    if (getattr(op, "full_matrices", False) or getattr(op, "mode", "") == "full") and len(
        {*matrix.shape[-2:]}
    ) > 1:
        return False
    if name in ("SolveTriangular", "CholeskySolve"):
        matrix = np.tril(matrix) if op.lower else np.triu(matrix)
    sizes = np.linalg.svd(
        np.linalg.solve(values[1], matrix) if structures[1:] and values[1:] else matrix * 1.0,
        compute_uv=False,
    )
    # Vectors of equal eigenvalues are not determined.
    are_apart = name not in WITH_FREE_SIGNS or (-np.diff(sizes) * _WORST_CONDITION > sizes[..., :1]).all()
    return bool(are_apart and (sizes[..., -1] * _WORST_CONDITION > sizes[..., 0]).all())


def _may_broadcast_unchecked(operands: Sequence[Any], values: Sequence[Any]) -> bool:
    """PyTensor forbids broadcasting an axis that is not declared to have length 1. Python may not notice."""
    return any(
        (None, 1) in zip(getattr(variable.type, "shape", ()), getattr(value, "shape", ()), strict=False)
        for variable, value in zip(operands, values, strict=True)
    )


def _are_checked(indices: Sequence[Any]) -> bool:
    """NumPy takes an empty mask of any shape, and beside an empty index it looks at no other."""
    arrays = [index for index in indices if np.ndim(index)]
    return all(index.size for index in arrays) or not any(
        index.size or index.dtype == bool for index in arrays
    )


def _is_sparse_matrix(op: Any, data: Any, places: Any, starts: Any, shape: Any) -> bool:
    major, minor = shape if op.format == "csr" else shape[::-1]
    is_in_order = len(starts) == major + 1 and not starts[0] and (np.diff(starts) >= 0).all()
    return is_in_order and starts[-1] == len(data) == len(places) and ((places >= 0) & (places < minor)).all()


# By Op: what it does not check of its operands. Some would write out of bounds.
_OF_OPERANDS: dict[str, Callable[..., Any]] = {
    "CSM": _is_sparse_matrix,
    "Reshape": lambda _, __, shape: (shape >= -1).all(),
    "PermuteRowElements": lambda _, __, order, *___: (np.sort(order) == np.arange(order.shape[-1])).all(),
    "SolveLUFactorTridiagonal": lambda _, *given: np.isin(
        given[4] - np.arange(given[4].shape[-1]), (1, 2)
    ).all(),
    "PivotToPermutations": lambda _, pivots: ((pivots >= 0) & (pivots < pivots.shape[-1])).all(),
}
