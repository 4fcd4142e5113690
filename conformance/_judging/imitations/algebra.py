"""Imitations of faults in arithmetic on floats, and in its rewrites."""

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
