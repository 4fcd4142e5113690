"""Imitations of faults that need integers or booleans."""

from importlib import import_module
from typing import Any

import numpy as np
import pytensor.tensor as pt

from conformance._data.graph import Variable
from conformance._execution.graphs import ops as _ops
from conformance._judging.imitations.registry import (
    Computed,
    imitates,
    is_constant,
    is_unsigned,
    like,
    made_by,
)


@imitates("Add")
def sum_wraps_as_uint64(node: Any, *terms: Variable) -> Any:
    dtypes = {term.dtype for term in terms}
    mixed = "uint64" in dtypes and any(dtype.startswith("int") for dtype in dtypes)
    return like(node, pt.add(*(term.astype("uint64") for term in terms))) if mixed else None


@imitates("Add")
def booleans_are_counted(node: Any, *terms: Variable) -> Any:
    return pt.add(*(term.astype("int64") for term in terms)) if node.outputs[0].dtype == "bool" else None


@imitates("Add", "Sub", "Mul", "TrueDiv")
def integers_are_widened_before_they_wrap(node: Any, *operands: Variable) -> Any:
    additive = type(_ops.core_of(node.op)).__name__ in ("Add", "Sub")

    def widened(x: Variable) -> Variable:
        inner = made_by(x, "DimShuffle", *(("Add", "Sub") if additive else ("Mul",)))
        # An outer product is rewritten to a Mul first.
        if not additive and (factors := made_by(x, "Dot")) and factors[0].type.broadcastable[-1]:
            inner = factors
        return x.owner.op(*map(widened, inner)) if inner and "int" in x.dtype else like(node, x)

    narrow = [x.owner and "int" in x.dtype and x.dtype != node.outputs[0].dtype for x in operands]
    return like(node, node.op(*map(widened, operands))) if any(narrow) else None


@imitates("Pad")
def pads_in_dtype_of_input(node: Any, x: Variable, widths: Variable, *values: Variable) -> Any:
    if "int" not in x.dtype:
        return None
    return like(node, node.op(x, widths, *values).astype(x.dtype))


@imitates("Invert")
def inverted_boolean_is_true(node: Any, x: Variable) -> Any:
    return pt.ones_like(x) if x.dtype == "bool" else None


@imitates("Sub", "TrueDiv")
def sigmoid_negates_unsigned(node: Any, x: Variable, y: Variable) -> Any:
    """1 - sigmoid(u), and 1 / (1 + exp(u)), as sigmoid(-u)."""
    if not is_constant(x, 1):
        return None
    if type(_ops.core_of(node.op)).__name__ == "Sub":
        inner = made_by(y, "Sigmoid")
    else:
        terms = made_by(y, "Add")
        others = [term for term in terms if not is_constant(term, 1)]
        inner = made_by(others[0], "Exp") if (len(terms), len(others)) == (2, 1) else []
    return like(node, pt.sigmoid(-inner[0])) if inner and is_unsigned(inner[0]) else None


@imitates("TrueDiv")
def quotient_of_exps_subtracts_unsigned(node: Any, x: Variable, y: Variable) -> Any:
    above, below = made_by(x, "Exp"), made_by(y, "Exp")
    if not below or not is_unsigned(below[0]):
        return None
    return like(node, pt.exp(above[0] - below[0]) if above else x * pt.exp(-below[0]))


@imitates("Neg")
def unsigned_negations_cancel(node: Any, quotient: Variable) -> Any:
    operands = made_by(quotient, "TrueDiv")
    negated = made_by(operands[0], "Neg") if operands else []
    return like(node, negated[0] / operands[1]) if negated and is_unsigned(negated[0]) else None


@imitates("Softmax", "LogSoftmax")
def softmax_shifts_in_input_dtype(node: Any, x: Variable) -> Any:
    if not x.dtype.startswith(("int", "uint")):
        return None
    shifted = like(node, x - x.max(axis=node.op.axis, keepdims=True))
    total = pt.exp(shifted).sum(axis=node.op.axis, keepdims=True)
    return like(
        node, pt.exp(shifted) / total if type(node.op).__name__ == "Softmax" else shifted - pt.log(total)
    )


@imitates("LogSoftmax")
def log_softmax_of_integers_in_mlx(node: Any, x: Variable) -> Any:
    def log_softmax(values: np.ndarray) -> Any:
        return import_module("mlx.nn").log_softmax(import_module("mlx.core").array(values), axis=node.op.axis)

    return Computed(log_softmax, node)(x) if x.dtype.startswith(("int", "uint")) else None


@imitates("Sum")
def sum_is_not_cast_down(node: Any, x: Variable) -> Any:
    small = x.dtype != "uint64" and node.outputs[0].dtype in ("bool", "int8", "int16", "uint8", "uint16")
    return x.sum(axis=node.op.axis, dtype="int64") if small else None


@imitates("AdvancedIncSubtensor")
def boolean_increments_are_counted(node: Any, x: Variable, y: Variable, *indices: Variable) -> Any:
    return node.op(x.astype("int64"), y.astype("int64"), *indices) if x.dtype == "bool" else None


@imitates("CumOp")
def cumulates_in_64_bits(node: Any, x: Variable) -> Any:
    narrow = "int" in x.dtype and not x.dtype.endswith("64")
    return node.op(x.astype("uint64" if is_unsigned(x) else "int64")) if narrow else None


@imitates("CAReduce")
def bitwise_reduction_is_logical(node: Any, x: Variable) -> Any:
    logical = {"AND": pt.all, "OR": pt.any}.get(type(node.op.scalar_op).__name__)
    return like(node, logical(x, axis=node.op.axis)) if logical else None


@imitates("Erfc")
def erfc_of_unsigned_negation_does_not_wrap(node: Any, x: Variable) -> Any:
    negated = made_by(x, "Neg")
    return like(node, 1 + pt.erf(negated[0])) if negated and is_unsigned(x) else None


@imitates("Maximum", "Minimum", "Max", "Min")
def extremum_passes_through_double(node: Any, *operands: Variable) -> Any:
    is_long = node.outputs[0].dtype == "int64"
    return like(node, node.op(*(x.astype("float64") for x in operands))) if is_long else None
