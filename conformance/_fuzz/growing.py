"""Grows one graph from a seed by feeding catalog cases into one another.

Every step is evaluated on real values before it is kept, so a graph is well typed, well shaped and
inside each Op's domain without a table of what the Ops accept.
"""

import zlib
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import cloudpickle
import numpy as np
import pytensor
import pytensor.tensor as pt
from numpy.random import RandomState
from pytensor.graph.replace import vectorize_graph

from conformance._execution.probes import evaluate
from conformance._model.graph import Argument, Program, Sample, Variable
from conformance._pytensor import ops as _ops
from conformance._pytensor.releases import at_least, graph_inputs, toposort
from conformance._sources.building import build, split_result, variable_for
from conformance._sources.catalog import CaseGraph
from conformance._sources.operands import ORDINARY, Fixed, Indices, Matrices, Numbers, Operand
from conformance._sources.selection import Selection, select

FEWEST_NODES, MOST_NODES = 2, 12
# Rewrites act mostly on these. Any other family, a new one too, has weight 1.
_WEIGHTS = {"elementwise": 9, "indexing": 7, "rewrites": 3, "shape": 4, "reductions": 3}
_EDGES = ("negative", "repeated", "zeros", "ties", "large")
_TRIES = 40
# Far from overflow, which is undefined for integers.
_LARGEST_VALUE, _LARGEST_SIZE = 1e6, 400


@cache
def _ingredients() -> dict[str, list[list[CaseGraph]]]:
    """Per family and case: the variants that are a plain function of dense operands."""
    families: dict[str, dict[object, list[CaseGraph]]] = {}
    for graph in select(Selection(full=True)):
        case = graph.case
        variant = case.variants[graph.label]
        derived = variant.gradient or variant.batched or variant.layouts or variant.static or variant.constant
        dense = all(
            isinstance(o, Numbers | Indices | Fixed | Matrices)
            and not o.is_shared
            and "complex" not in o.dtype
            for o in variant.operands.values()
        )
        if dense and not derived and not case.determined and at_least(case.since or "0"):
            families.setdefault(graph.path.parent.name, {}).setdefault(case, []).append(graph)
    return {family: list(cases.values()) for family, cases in families.items()}


@cache
def _takes_any_rank(graph: CaseGraph) -> bool:
    nodes = _ops.nodes_of(build(graph.case, graph.case.variants[graph.label]).results)
    return all(type(node.op).__name__ in ("Elemwise", "DimShuffle") for node in nodes)


@dataclass
class _Growth:
    static: bool
    values: dict[Variable, Any] = field(default_factory=dict)
    inputs: dict[Variable, Operand] = field(default_factory=dict)
    # What each case was given, with what it declares of that operand and the edges that it leaves out.
    uses: list[tuple[Variable, Operand, frozenset[str]]] = field(default_factory=list)
    outputs: list[Variable] = field(default_factory=list)

    def copy(self) -> "_Growth":
        return _Growth(self.static, dict(self.values), dict(self.inputs), list(self.uses), list(self.outputs))


def grow(seed: int, number: int) -> tuple[Program, tuple[Sample, ...]]:
    rng = RandomState(zlib.crc32(f"{seed} {number}".encode()))
    while True:
        growth, wanted = _Growth(static=rng.rand() < 0.25), rng.randint(3, MOST_NODES)
        for _ in range(_TRIES):
            growth = _attempt(_extended, growth, rng) or growth
            if len(_ops.nodes_of(growth.outputs)) >= wanted:
                break
        if rng.rand() < 0.3:
            growth = _attempt(_differentiated if rng.rand() < 0.6 else _batched, growth, rng) or growth
        if len(_ops.nodes_of(growth.outputs)) >= FEWEST_NODES:
            used = set(graph_inputs(growth.outputs))
            inputs = [variable for variable in growth.inputs if variable in used]
            if inputs:
                return Program(inputs, growth.outputs), _samples(growth, inputs, rng)


def _attempt(step: Any, growth: _Growth, rng: RandomState) -> _Growth | None:
    grown = growth.copy()
    try:
        step(grown, rng)
        nodes = list(toposort(grown.outputs))
        cloudpickle.dumps([node.op for node in nodes])
    except Exception:  # the case does not take these operands, or its Op cannot be sent to a worker
        return None
    if len(nodes) > MOST_NODES or not all(type(v.type) is pt.TensorType for v in grown.outputs):
        return None
    grown.values = evaluate(nodes, grown.values)
    return grown if _is_sound(grown, grown.values) else None


def _extended(growth: _Growth, rng: RandomState) -> None:
    families = _ingredients()
    weights = np.array([_WEIGHTS.get(family, 1) for family in families])
    cases = list(families.values())[rng.choice(len(families), p=weights / weights.sum())]
    graphs = _pick(cases, rng)
    given: dict[str, Variable] = {}
    if growth.outputs:
        graph, slot, operands = _fitting(graphs, growth.values[growth.outputs[-1]], rng)
        # Now and then an intermediate is also an output, which constrains fusion and in-place work.
        given[slot] = growth.outputs[-1] if rng.rand() < 0.12 else growth.outputs.pop()
    else:
        graph = graphs[0] if rng.rand() < 0.4 else _pick(graphs, rng)
        operands = _reshaped(graph, rng)
    for name, operand in operands.items():
        if name not in given:
            given[name] = _operand(growth, operand, rng)
        growth.uses.append((given[name], operand, graph.case.without))
    outputs, _ = split_result(graph.case.function(**given, **graph.case.variants[graph.label].parameters))
    growth.outputs.append(_pick(outputs, rng))


def _reshaped(graph: CaseGraph, rng: RandomState) -> dict[str, Operand]:
    operands = dict(graph.case.variants[graph.label].operands)
    if _takes_any_rank(graph) and len({operand.shape for operand in operands.values()}) == 1:
        shape = _pick([(5,), (3, 4), (4, 1), (2, 3, 4), ()], rng)
        return {name: replace(o, shape=shape) if o.is_data else o for name, o in operands.items()}
    return operands


def _fitting(graphs: list[CaseGraph], value: Any, rng: RandomState) -> tuple[Any, str, dict[str, Any]]:
    """A variant, an operand of it that can take the value, and the other operands resized to suit."""
    slots = [
        (graph, name, operand)
        for graph in graphs
        for name, operand in graph.case.variants[graph.label].operands.items()
        if operand.is_data and np.dtype(operand.dtype).kind == value.dtype.kind
    ]
    graph, name, slot = _pick(
        [s for s in slots if len(s[2].shape) == value.ndim or _takes_any_rank(s[0])], rng
    )
    operands = graph.case.variants[graph.label].operands
    if _takes_any_rank(graph):
        shapes = [value.shape, value.shape, value.shape[-1:], (*value.shape[:-1], 1)[: value.ndim], ()]
        return (
            graph,
            name,
            {k: replace(o, shape=_pick(shapes, rng)) if o.is_data else o for k, o in operands.items()},
        )
    lengths = {old: new for old, new in zip(slot.shape, value.shape, strict=True) if old != 1}
    resized = {key: operand.resized(lengths) for key, operand in operands.items()}
    if None in resized.values() or resized[name].shape != value.shape:
        raise ValueError("the axes do not line up")
    return graph, name, resized


def _operand(growth: _Growth, operand: Operand, rng: RandomState) -> Variable:
    twins = [
        variable
        for variable, declared, _ in growth.uses
        if declared == operand
        and variable in growth.values
        and growth.values[variable].shape == operand.shape
    ]
    if twins and rng.rand() < 0.35:
        return _pick(twins, rng)
    value = np.asarray(operand.draw(rng, ORDINARY))
    if rng.rand() < (0.5 if isinstance(operand, Fixed) else 0.15):
        variable = pt.constant(value)
    else:
        variable = variable_for(f"x{len(growth.inputs)}", operand, growth.static)
        growth.inputs[variable] = operand
    growth.values[variable] = value
    return variable


def _differentiated(growth: _Growth, rng: RandomState) -> None:
    wrt = _pick([variable for variable in growth.inputs if variable.dtype.startswith("float")], rng)
    growth.outputs = [pytensor.grad(growth.outputs[-1].sum(), wrt)]
    if _ops.written_in(growth.outputs) <= _ops.PLUMBING:
        raise ValueError("the gradient is a constant")


def _batched(growth: _Growth, rng: RandomState) -> None:
    old = _pick([v for v, o in growth.inputs.items() if isinstance(o, Numbers | Matrices)], rng)
    operand = replace(growth.inputs[old], shape=(2, *growth.values[old].shape))
    new = variable_for(old.name, operand, growth.static)
    growth.inputs[new], growth.values[new] = operand, operand.draw(rng, ORDINARY)
    given = [variable for variable, _, _ in growth.uses]
    stacked = vectorize_graph([*given, *growth.outputs], {old: new})
    growth.uses = [(variable, *use[1:]) for variable, use in zip(stacked, growth.uses, strict=False)]
    growth.outputs = stacked[len(given) :]


def _is_sound(growth: _Growth, values: dict[Variable, Any]) -> bool:
    computed = [variable for node in _ops.nodes_of(growth.outputs) for variable in node.outputs]
    if not all(variable in values for variable in (*computed, *growth.outputs)):
        return False
    arrays = [values[v] for v in computed if isinstance(values[v], np.ndarray | np.generic)]
    if not all(a.dtype.kind != "c" and 0 < a.size <= _LARGEST_SIZE for a in arrays):
        return False
    return all(np.all(np.abs(a.astype("float64")) < _LARGEST_VALUE) for a in arrays) and all(
        operand.accepts(values[variable]) and ("zeros" not in without or np.all(values[variable]))
        for variable, operand, without in growth.uses
        if variable in values and variable.owner
    )


def _samples(growth: _Growth, inputs: list[Variable], rng: RandomState) -> tuple[Sample, ...]:
    """The values that the graph was grown on, then each edge on which it stays sound."""
    found = {ORDINARY: growth.values}
    nodes = list(toposort(growth.outputs))
    roots = {variable: value for variable, value in growth.values.items() if not variable.owner}
    for edge in _EDGES:
        barred = {variable for variable, _, without in growth.uses if edge in without}
        drawn = {v: growth.inputs[v].draw(rng, edge) for v in inputs if v not in barred}
        if changed := {variable: np.asarray(value) for variable, value in drawn.items() if value is not None}:
            values = evaluate(nodes, roots | changed)
            if _is_sound(growth, values):
                found[edge] = values
    return tuple(
        Sample(name, tuple(Argument.of(np.asarray(values[variable])) for variable in inputs))
        for name, values in found.items()
    )


def _pick(options: Any, rng: RandomState) -> Any:
    return options[rng.randint(len(options))]
