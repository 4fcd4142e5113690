"""Imitations of faults in random variables."""

from functools import reduce
from typing import Any

import numpy as np
import pytensor.tensor as pt

from conformance._execution.imitations.registry import Computed, imitates
from conformance._model.graph import Variable


@imitates("CategoricalRV")
def categories_are_drawn_by_odds(node: Any, rng: Variable, size: Variable, p: Variable) -> Any:
    odds = p / pt.maximum(1 - p, 1e-300)
    return node.op.make_node(rng, size, (odds / odds.sum(axis=-1, keepdims=True)).astype(p.dtype)).outputs


@imitates("ChoiceWithoutReplacement")
def each_round_of_choices_is_sorted(node: Any, *operands: Variable) -> Any:
    def choose(rng: Any, size: Any, population: np.ndarray, p: np.ndarray, shape: np.ndarray) -> Any:
        chosen, count = np.zeros(0, int), reduce(np.multiply, shape, 1)
        while len(chosen) < count:
            left = np.where(np.isin(np.arange(len(p)), chosen), 0, p)
            chosen = np.append(
                chosen, np.unique(rng.choice(len(p), count - len(chosen), p=left / left.sum()))
            )
        return rng, population[chosen.reshape(shape)] if population.ndim else chosen.reshape(shape)

    return Computed(choose, node)(*operands) if node.op.has_p_param and not node.op.batch_ndim(node) else None
