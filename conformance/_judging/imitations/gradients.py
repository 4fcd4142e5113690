"""Repairs of gradients that are wrong as built."""

from typing import Any

import pytensor.tensor as pt
from pytensor.gradient import disconnected_grad, zero_grad
from pytensor.tensor.elemwise import Elemwise

from conformance._data.graph import Variable
from conformance._execution.graphs.releases import indices_of
from conformance._judging.imitations.registry import like, option, repairs


@repairs("Max", "Min")
def ties_share_the_gradient(node: Any, x: Variable) -> Any:
    if not x.dtype.startswith("float"):
        return None
    axes = tuple(range(x.ndim)) if node.op.axis is None else node.op.axis
    tied = pt.eq(x, pt.expand_dims(node.op(x), axes))
    return like(node, (x * tied).sum(axes) / tied.sum(axes))


@repairs("CumOp")
def each_partial_product_is_taken_apart(node: Any, x: Variable) -> Any:
    if node.op.mode != "mul" or not x.dtype.startswith("float"):
        return None
    axis = node.op.axis or 0
    factors = pt.moveaxis(x.ravel() if node.op.axis is None else x, axis, -1)
    places = pt.arange(factors.shape[-1])
    products = pt.switch(places <= places[:, None], factors[..., None, :], 1).prod(-1)
    return like(node, pt.moveaxis(products, -1, axis))


@repairs("Clip")
def upper_bound_is_idle_below_the_lower(node: Any, x: Variable, low: Variable, high: Variable) -> Any:
    return node.op(x, low, pt.switch(x < low, zero_grad(high), high))


@repairs("AdvancedIncSubtensor")
def overwritten_values_get_no_gradient(node: Any, x: Variable, y: Variable, *operands: Variable) -> Any:
    if not (node.op.set_instead_of_inc or node.op.ignore_duplicates):
        return None
    index = tuple(indices_of(node, 2))
    order = pt.arange(x[index].size).reshape(x[index].shape)
    stays = pt.eq(pt.zeros(x.shape, "int64")[index].set(order)[index], order)
    return node.op(x, pt.switch(stays, y, zero_grad(y)), *operands)


@repairs("Solve")
def matrix_is_cut_to_what_is_read(node: Any, a: Variable, b: Variable) -> Any:
    if option(node, "assume_a") == "tridiagonal":
        return node.op(pt.triu(pt.tril(a, 1), -1), b)
    half = a if option(node, "lower") else a.mT
    return node.op(pt.tril(half) + pt.tril(half, -1).mT, b) if option(node, "assume_a") != "gen" else None


@repairs("CholeskySolve")
def factor_is_cut_to_its_triangle(node: Any, factor: Variable, b: Variable) -> Any:
    return node.op(pt.tril(factor) if option(node, "lower") else pt.triu(factor), b)


@repairs("LU")
def permutation_is_applied_apart(node: Any, x: Variable) -> Any:
    if not option(node, "permute_l"):
        return None
    permutation, lower, upper = pt.linalg.lu(x)
    return [zero_grad(permutation) @ lower, upper]


@repairs("Switch")
def untaken_branch_sends_no_gradient(node: Any, condition: Variable, *branches: Variable) -> Any:
    """Each branch gets operands whose gradient is selected again, after it has met the branch's own slope."""

    def masked(variable: Variable, taken: Variable, seen: dict[Variable, Variable]) -> Variable:
        if variable not in seen and variable.dtype.startswith("float") and not hasattr(variable, "data"):
            if variable.owner and isinstance(variable.owner.op, Elemwise):
                operands = (masked(operand, taken, seen) for operand in variable.owner.inputs)
                seen[variable] = variable.owner.op.make_node(*operands).outputs[variable.index]
            else:
                seen[variable] = pt.switch(taken, variable, disconnected_grad(variable))
        return seen.get(variable, variable)

    first, second = branches
    return node.op(condition, masked(first, condition, {}), masked(second, pt.eq(condition, 0), {}))
