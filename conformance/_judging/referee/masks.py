"""The graph as written, where a zero that a `switch` chose stays 0 whatever it is multiplied or divided by.

A gradient sends such a zero into the branch that was not taken, whose slope may be infinite. PyTensor means
that product to be 0, and only its rewrites make it so.
"""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import pytensor.tensor as pt
from pytensor.tensor.elemwise import DimShuffle, Elemwise

from conformance._data.graph import Program, Recipe, Variable
from conformance._execution.graphs.releases import toposort

_KEEP_A_ZERO = ("Neg", "Identity", "Cast")


@dataclass(frozen=True)
class Masked:
    recipe: Recipe
    content_key = None

    def build(self) -> Program:
        program, copies, masks = self.recipe.build(), dict[Variable, Variable](), dict[Variable, Variable]()
        for node in toposort(program.outputs, blockers=program.inputs):
            operands = [copies.get(v, v) for v in node.inputs]
            results = node.clone_with_new_inputs(operands).outputs
            kind = type(node.op.scalar_op).__name__ if isinstance(node.op, Elemwise) else ""
            own = [masks.get(v) for v in node.inputs]
            if (mask := _mask_of(node, kind, operands, own)) is not None:
                masks[node.outputs[0]] = mask
                if kind in ("Mul", "TrueDiv"):
                    results = [pt.switch(mask, pt.zeros((), results[0].dtype), results[0])]
            copies |= zip(node.outputs, results, strict=True)
        return replace(program, outputs=[copies.get(v, v) for v in program.outputs])


def _mask_of(
    node: Variable, kind: str, operands: list[Variable], masks: list[Variable | None]
) -> Variable | None:
    """Where its result is such a zero."""
    given = [mask for mask in masks if mask is not None]
    if kind == "Switch":
        sides = [
            np.True_ if _is_zero(v) else mask for v, mask in zip(node.inputs[1:], masks[1:], strict=True)
        ]
        is_masked = any(side is not None for side in sides)
        return (
            pt.switch(operands[0], *(np.False_ if side is None else side for side in sides))
            if is_masked
            else None
        )
    if kind == "Mul" and given:
        return reduce(pt.or_, given)
    if kind == "Add" and len(given) == len(masks):
        return reduce(pt.and_, given)
    if kind in (*_KEEP_A_ZERO, "TrueDiv"):
        return masks[0]
    if kind == "Second":
        return masks[1]
    return node.op(masks[0]) if isinstance(node.op, DimShuffle) and given and not node.op.drop else None


def _is_zero(variable: Variable) -> bool:
    value = pt.get_underlying_scalar_constant_value(variable, raise_not_constant=False)
    return not hasattr(value, "owner") and value == 0
