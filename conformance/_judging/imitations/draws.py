"""Imitations of faults in random variables."""

from functools import reduce
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor.tensor.random.op import RandomVariable

from conformance._data.graph import Variable
from conformance._judging.imitations.registry import Computed, imitates


@imitates("CategoricalRV")
def categories_are_drawn_by_odds(node: Any, rng: Variable, size: Variable, p: Variable) -> Any:
    odds = p / pt.maximum(1 - p, 1e-300)
    return node.op.make_node(rng, size, (odds / odds.sum(axis=-1, keepdims=True)).astype(p.dtype)).outputs


@imitates("ChoiceWithoutReplacement")
def each_round_of_choices_is_sorted(node: Any, *operands: Variable) -> Any:
    def choose(rng: Any, population: np.ndarray, p: np.ndarray, shape: np.ndarray) -> np.ndarray:
        chosen, count = np.zeros(0, int), reduce(np.multiply, shape, 1)
        while len(chosen) < count:
            left = np.where(np.isin(np.arange(len(p)), chosen), 0, p)
            chosen = np.append(
                chosen, np.unique(rng.choice(len(p), count - len(chosen), p=left / left.sum()))
            )
        return population[chosen.reshape(shape)] if population.ndim else chosen.reshape(shape)

    def for_each_member(rng: Any, size: Any, *values: np.ndarray) -> Any:
        axes = node.op.batch_ndim(node)
        batch = np.broadcast_shapes(*(v.shape[:axes] for v in values)) if size is None else tuple(size)
        spread = [np.broadcast_to(v, batch + v.shape[axes:]) for v in values]
        members = [choose(rng, *(v[index] for v in spread)) for index in np.ndindex(batch)]
        return rng, np.reshape(members, batch + members[0].shape)

    return Computed(for_each_member, node)(*operands) if node.op.has_p_param else None


@imitates("VonMisesRV")
def one_angle_is_drawn_for_each_concentration(
    node: Any, rng: Variable, size: Variable, mu: Variable, kappa: Variable
) -> Any:
    if getattr(size, "data", 0) is not None:
        return None
    following, angle = node.op.make_node(rng, size, pt.zeros_like(kappa), kappa).outputs
    return [following, (angle + mu + np.pi) % (2 * np.pi) - np.pi]


@imitates()
def draws_are_rounded_to_float32(node: Any, *operands: Variable) -> Any:
    if not isinstance(node.op, RandomVariable) or node.outputs[1].dtype != "float64":
        return None
    following, draw = node.op.make_node(*operands).outputs
    return [following, draw.astype("float32").astype("float64")]


@imitates("CARRV")
def car_draws_solve_twice(
    node: Any,
    rng: Variable,
    size: Variable,
    mu: Variable,
    W: Any,
    alpha: Variable,
    tau: Variable,
    _: Variable,
) -> Any:
    weights = W.toarray() if hasattr(W, "toarray") else W
    degrees = weights.sum(-1, keepdims=True) * pt.eye(weights.shape[-1])
    inverse = pt.linalg.inv(tau.ravel()[0] * (degrees - alpha.ravel()[0] * weights))
    return pt.random.multivariate_normal.make_node(rng, size, mu, inverse @ inverse).outputs
