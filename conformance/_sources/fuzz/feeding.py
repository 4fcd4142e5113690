"""The ordinary step: a case of the catalog takes the graph's last value."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import RandomState

from conformance._data.graph import Variable
from conformance._data.turns import pick
from conformance._sources.catalog.building import split_result
from conformance._sources.catalog.loading import CaseGraph
from conformance._sources.catalog.operands import Operand
from conformance._sources.fuzz import ingredients
from conformance._sources.fuzz.growth import Growth, Use
from conformance._sources.fuzz.ingredients import takes_any_rank

# Rewrites act mostly on these. Any other family, a new one too, has weight 1.
_WEIGHTS = {"elementwise": 9, "indexing": 7, "rewrites": 3, "shape": 4, "reductions": 3}
SHAPES = ((5,), (3, 4), (4, 1), (2, 3, 4), ())


def add_case(growth: Growth, rng: RandomState) -> None:
    families = ingredients.by_family()
    weights = np.array([_WEIGHTS.get(family, 1) for family in families])
    cases = list(families.values())[rng.choice(len(families), p=weights / weights.sum())]
    graphs = pick(cases, rng)
    if growth.outputs:
        graph, slot, operands = _fitting(graphs, growth.values[growth.outputs[-1]], rng)
        apply_case(growth, graph, operands, {slot: growth.last(rng)}, rng)
    else:
        graph = graphs[0] if rng.rand() < 0.4 else pick(graphs, rng)
        apply_case(growth, graph, _reshaped(graph, rng), {}, rng)


def apply_case(
    growth: Growth,
    graph: CaseGraph,
    operands: dict[str, Operand],
    given: dict[str, Variable],
    rng: RandomState,
) -> None:
    for name, operand in operands.items():
        if name not in given:
            given = given | {name: growth.operand(operand, rng)}
        growth.uses.append(Use(given[name], operand, graph.case.without))
    outputs, _ = split_result(graph.case.function(**given, **graph.case.variants[graph.label].parameters))
    growth.outputs.append(pick(outputs, rng))


def resized_for(graph: CaseGraph, slot: str, shape: tuple[int, ...]) -> dict[str, Any]:
    """The operands, such that one of them has this shape."""
    operands = graph.case.variants[graph.label].operands
    lengths = {old: new for old, new in zip(operands[slot].shape, shape, strict=True) if old != 1}
    resized: dict[str, Any] = {name: operand.resized(lengths) for name, operand in operands.items()}
    if None in resized.values() or resized[slot].shape != shape:
        raise ValueError("the axes do not line up")
    return resized


def _reshaped(graph: CaseGraph, rng: RandomState) -> dict[str, Operand]:
    operands = dict(graph.case.variants[graph.label].operands)
    if takes_any_rank(graph) and len({operand.shape for operand in operands.values()}) == 1:
        shape = pick(SHAPES, rng)
        return {name: replace(o, shape=shape) if o.is_data else o for name, o in operands.items()}
    return operands


def _fitting(graphs: list[CaseGraph], value: Any, rng: RandomState) -> tuple[Any, str, dict[str, Any]]:
    """A variant, an operand of it that can take the value, and the other operands resized to suit."""
    slots = [
        (graph, name)
        for graph in graphs
        for name, operand in graph.case.variants[graph.label].operands.items()
        if operand.is_data
        and np.dtype(operand.dtype).kind == value.dtype.kind
        and (len(operand.shape) == value.ndim or takes_any_rank(graph))
    ]
    graph, name = pick(slots, rng)
    if not takes_any_rank(graph):
        return graph, name, resized_for(graph, name, value.shape)
    operands = graph.case.variants[graph.label].operands
    shapes = [value.shape, value.shape, value.shape[-1:], (*value.shape[:-1], 1)[: value.ndim], ()]
    return (
        graph,
        name,
        {k: replace(o, shape=pick(shapes, rng)) if o.is_data else o for k, o in operands.items()},
    )
