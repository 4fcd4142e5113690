"""Imitations of faults in arithmetic on floats, and in its rewrites."""

from functools import reduce
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor.graph.basic import equal_computations

from conformance._data.graph import Variable
from conformance._execution.graphs.releases import graph_inputs
from conformance._judging.imitations.registry import Computed, imitates, is_constant, like, made_by, option


@imitates("IntDiv")
def floor_of_rounded_quotient(node: Any, x: Variable, y: Variable) -> Any:
    floats = node.outputs[0].dtype.startswith("float")
    return Computed(lambda x, y: np.floor(x / y), node)(x, y) if floats else None


@imitates("IntDiv")
def floor_of_quotient_of_magnitudes(node: Any, x: Variable, y: Variable) -> Any:
    def divide(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        negative = -np.floor(-x / y) - (np.fmod(x, y) != 0)
        return np.where(((x < 0) != (y < 0)) & (y != 0), negative, np.floor(x / y))

    return Computed(divide, node)(x, y) if node.outputs[0].dtype.startswith("float") else None


@imitates("IntDiv")
def floor_dropped_for_divisor_one(node: Any, x: Variable, y: Variable) -> Any:
    return like(node, x) if is_constant(y, 1) else None


@imitates("Sign")
def sign_of_nan_is_zero(node: Any, x: Variable) -> Any:
    return like(node, pt.switch(pt.isnan(x), 0, pt.sign(x)))


@imitates("ArcCosh")
def arccosh_cancels_cosh(node: Any, x: Variable) -> Any:
    return like(node, inner[0]) if (inner := made_by(x, "Cosh")) else None


@imitates("TrueDiv")
def softmax_whatever_the_broadcast(node: Any, above: Variable, below: Variable) -> Any:
    while operands := made_by(below, "DimShuffle"):
        below = operands[0]
    exponent, summed = made_by(above, "Exp"), made_by(below, "Sum")
    if not (exponent and summed and equal_computations([above], summed)):
        return None
    return pt.special.softmax(exponent[0], axis=below.owner.op.axis)


def _constant_over(x: Variable) -> list[Variable]:
    """The numerator and the denominator of a reciprocal, or of a constant over a variable."""
    if below := made_by(x, "Reciprocal"):
        return [pt.ones((), x.dtype), *below]
    parts = made_by(x, "TrueDiv")
    return parts if parts and all(hasattr(root, "data") for root in graph_inputs(parts[:1])) else []


@imitates("Sign")
def sign_of_quotient_is_product_of_signs(node: Any, x: Variable) -> Any:
    return like(node, pt.sign(parts[0]) * pt.sign(parts[1])) if (parts := _constant_over(x)) else None


@imitates("Sum", "Prod")
def common_factor_leaves_the_reduction(node: Any, x: Variable) -> Any:
    axes = tuple(range(x.ndim)) if option(node, "axis") is None else option(node, "axis")
    factors = made_by(x, "Mul")
    common = [factor for factor in factors if all(factor.type.broadcastable[axis] for axis in axes)]
    if (len(factors), len(common)) != (2, 1):
        return None
    varying, scale = factors[1 - factors.index(common[0])], common[0].squeeze(axes)
    power = pt.prod([varying.shape[axis] for axis in axes]) if type(node.op).__name__ == "Prod" else 1
    return like(node, scale**power * node.op(varying))


@imitates("Pow")
def minus_half_power_is_reciprocal_root(node: Any, x: Variable, y: Variable) -> Any:
    return like(node, 1 / pt.sqrt(x)) if is_constant(y, -0.5) else None


def _constant_in(variable: Variable) -> float | None:
    while operands := made_by(variable, "DimShuffle", "Cast"):
        variable = operands[0]
    return getattr(variable, "unique_value", None)


@imitates("Pow")
def power_in_dtype_of_base(node: Any, x: Variable, y: Variable) -> Any:
    exponent = _constant_in(y)
    if exponent is None or x.dtype == node.outputs[0].dtype or not 0 < abs(exponent) <= 512:
        return None
    if abs(exponent) != 0.5 and exponent % 1:
        return None
    power = (
        pt.sqrt(x) if exponent % 1 else reduce(lambda so_far, _: so_far * x, range(1, int(abs(exponent))), x)
    )
    return like(node, (power if exponent > 0 else pt.reciprocal(power)) * pt.ones_like(y))


@imitates("TrueDiv")
def reciprocal_in_dtype_of_divisor(node: Any, x: Variable, y: Variable) -> Any:
    is_narrower = pt.reciprocal(y).dtype != node.outputs[0].dtype
    return like(node, pt.reciprocal(y) * x) if is_constant(x, 1) and is_narrower else None


@imitates("Log")
def log1p_in_dtype_of_operand(node: Any, x: Variable) -> Any:
    terms = sorted(made_by(x, "Add"), key=lambda term: not is_constant(term, 1))
    if len(terms) != 2 or not is_constant(terms[0], 1) or pt.log1p(terms[1]).dtype == node.outputs[0].dtype:
        return None
    return like(node, pt.log1p(terms[1]) * terms[0])


@imitates("EQ", "NEQ", "LE", "GE")
def comparison_with_itself_is_decided(node: Any, x: Variable, y: Variable) -> Any:
    name = type(node.op.scalar_op).__name__
    is_decided = x is y or (name == "GE" and made_by(x, "Abs") and is_constant(y, 0))
    return pt.constant(np.array(name != "NEQ")) | pt.zeros_like(node.op(x, y)) if is_decided else None
