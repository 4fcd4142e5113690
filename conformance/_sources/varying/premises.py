"""What an Op takes for granted and does not check. Where that is false, no answer is the right one."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from conformance._execution.graphs import ops as _ops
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
_NEEDED_BY = {"Cholesky": "positive_definite", "Eigh": "symmetric", "Eigvalsh": "symmetric"}
_NEEDED_BY |= {"LUFactorTridiagonal": "", "BlockDiagonal": "", "KroneckerProduct": ""}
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
    if name == "SpecifyAssumptions":
        found.append(lambda values: all(_is_so(*fact, values[0]) for fact in op.assumptions))
    if is_linear_algebra(op):
        found.append(lambda values: all(np.isfinite(value).all() for value in values))
        if (structure := _NEEDED_BY.get(name, _SOLVED_AS.get(getattr(op, "assume_a", "")))) != "":
            found.append(lambda values: _is_well_conditioned(op, values[0]))
        if structure:
            found.append(lambda values: STRUCTURES[structure](values[0]))
    if (
        "IncSubtensor" in name
        or name in ("Alloc", "Scan")
        or hasattr(node.op, "core_op")
        or hasattr(op, "dist_params")
    ):
        found.append(lambda values: not _may_broadcast_unchecked(node, values))
    return found


def _fits(exactly: Callable[..., Any], values: Sequence[Any], dtype: str) -> bool:
    """Overflow is undefined for integers, and so is a NaN."""
    exact, limits = exactly(*(np.real(value).astype("float64") for value in values)), np.iinfo(dtype)
    return bool(np.all((exact >= limits.min) & (exact <= limits.max) & (np.abs(exact) < 2.0**63)))


def _is_so(key: Any, state: Any, value: np.ndarray) -> bool:
    name = getattr(key, "name", key)
    if name == "unique_indices":
        # A negative one may stand for another, on an axis whose length is not known here.
        holds = np.unique(value).size == value.size and ((value < 0).all() or (value >= 0).all())
    elif name == "unit_magnitude":
        holds = np.allclose(np.abs(value), 1, 0, 1e-6)
    else:
        holds = STRUCTURES[name](value)
    return bool(holds) == (getattr(state, "name", "TRUE") == "TRUE")


def _is_well_conditioned(op: Any, value: np.ndarray) -> bool:
    if value.ndim < 2 or not value.size:
        return True
    if type(op).__name__ in ("SolveTriangular", "CholeskySolve"):
        value = np.tril(value) if op.lower else np.triu(value)
    return bool(np.all(np.linalg.cond(value * 1.0) < _WORST_CONDITION))


def _may_broadcast_unchecked(node: Any, values: Sequence[Any]) -> bool:
    """Their C code refuses to broadcast an axis that is not declared to have length 1. Python may not."""
    axes = [
        (declared, length)
        for variable, value in zip(node.inputs, values, strict=True)
        for declared, length in zip(
            getattr(variable.type, "shape", ()), getattr(value, "shape", ()), strict=False
        )
    ]
    is_sized_by_operands = type(node.op).__name__ == "Alloc" or hasattr(node.op, "dist_params")
    return (None, 1) in axes and (is_sized_by_operands or any(length != 1 for _, length in axes))
