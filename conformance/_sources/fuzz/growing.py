"""Grows one graph from a seed, and finds its samples."""

import zlib
from dataclasses import replace
from typing import Any

import numpy as np
import pytensor
import pytensor.tensor as pt
from numpy.random import RandomState
from pytensor.graph.replace import vectorize_graph

from conformance._data.graph import Argument, Program, Sample, Variable
from conformance._data.turns import pick
from conformance._execution.evaluating import evaluate
from conformance._execution.graphs import ops as _ops
from conformance._execution.graphs.releases import graph_inputs
from conformance._sources.catalog.building import variable_for
from conformance._sources.catalog.operands import ORDINARY, Matrices, Numbers
from conformance._sources.fuzz.feeding import add_case
from conformance._sources.fuzz.growth import MOST_NODES, Growth, Step
from conformance._sources.fuzz.loops import add_loop
from conformance._sources.fuzz.structures import add_structured_matrix
from conformance._sources.varying.sampling import with_samples
from conformance._sources.varying.specimen import Specimen
from conformance._sources.varying.variations import variations_of

# Of this many graphs in a row, the one that fires the most rewrites not yet seen is run.
CONTENDERS = 2
_FEWEST_NODES, _MOST_NODES_OF_A_GRADIENT = 2, 160
_EDGES = ("negative", "repeated", "zeros", "ties", "large")
_TRIES = 40
# Of all graphs.
_SHARE_WITH: dict[Step, float] = {add_loop: 0.2, add_structured_matrix: 0.2}
_SHARE_DIFFERENTIATED, _SHARE_BATCHED = 0.3, 0.12
# Of the others.
_SHARE_VARIED = 0.25
# Of the gradients.
_SHARE_BY_AUTODIFF = 0.4


def grow(seed: int, number: int) -> tuple[Program, tuple[Sample, ...]]:
    rng = RandomState(zlib.crc32(f"{seed} {number}".encode()))
    # Contenders are of one kind, or the loops would always win.
    kind = RandomState(zlib.crc32(f"{seed} kind {(number - 1) // CONTENDERS}".encode()))
    steps, lot = [step for step, share in _SHARE_WITH.items() if kind.rand() < share], kind.rand()
    while True:
        growth = _forward(steps, rng)
        if lot < _SHARE_DIFFERENTIATED + _SHARE_BATCHED:
            growth = growth.attempt(_differentiate if lot < _SHARE_DIFFERENTIATED else _batch, rng) or growth
        used = set(graph_inputs([*growth.outputs, *([] if growth.cost is None else [growth.cost])]))
        inputs = [variable for variable in growth.inputs if variable in used]
        if inputs and len(_ops.nodes_of(growth.outputs)) >= _FEWEST_NODES:
            break
    if growth.cost is None and kind.rand() < _SHARE_VARIED and (varied := _varied(growth, rng)):
        return varied
    program = Program(inputs, growth.outputs, cost=growth.cost, wrt=tuple(map(inputs.index, growth.wrt)))
    samples = _samples(growth, inputs, rng)
    if growth.cost is not None and rng.rand() < _SHARE_BY_AUTODIFF:
        # At a kink each library has a convention of its own.
        smooth = {name: values for name, values in samples.items() if _is_smooth(growth, values, rng)}
        program.by_autodiff, samples = bool(smooth), smooth or samples
    return program, tuple(
        Sample(name, tuple(Argument.of(np.asarray(values[variable])) for variable in inputs))
        for name, values in samples.items()
    )


def _forward(due: list[Step], rng: RandomState) -> Growth:
    # JAX runs a loop only if it knows the number of steps.
    growth = Growth(static=rng.rand() < (0.6 if add_loop in due else 0.25))
    wanted = rng.randint(3, MOST_NODES - 3 * len(due))
    for _ in range(_TRIES):
        step = pick(due, rng) if due and (growth.size >= wanted or rng.rand() < 0.3) else add_case
        if grown := growth.attempt(step, rng):
            growth, due = grown, [other for other in due if other is not step]
            # A later case may round its result away, so it often stays an output.
            if step is not add_case and rng.rand() < 0.5:
                growth.outputs.append(growth.outputs[-1])
        if growth.size >= wanted and not due:
            break
    growth.outputs = list(dict.fromkeys(growth.outputs))
    return growth


def _varied(growth: Growth, rng: RandomState) -> tuple[Program, tuple[Sample, ...]] | None:
    """With one change that no case has, such as another dtype, axis or constant."""
    variations = variations_of(Specimen(growth.outputs, _roots(growth.values)), rng)[:_TRIES]
    for _, varied, found in with_samples((variation.make for variation in variations), rng):
        sound = Growth(False, outputs=list(varied.outputs)).is_sound
        samples = tuple(sample for sample, run in found if sound(run.values))
        if samples and samples[0].name == ORDINARY and varied.inputs:
            return Program(varied.inputs, list(varied.outputs)), samples
    return None


def _differentiate(growth: Growth, rng: RandomState) -> None:
    terms = []
    for output in (output for output in growth.outputs if output.dtype.startswith("float")):
        weights = Numbers(growth.values[output].shape, output.dtype, low=0.5, high=2)
        terms.append((growth.operand(weights, rng) * output if rng.rand() < 0.6 else pt.sqr(output)).sum())
    cost = pt.add(*terms) if terms[1:] else terms[0]
    # Moving one element of a structured input would break the structure that its case relies on.
    free = [
        variable
        for variable, operand in growth.inputs.items()
        if isinstance(operand, Numbers)
        or (isinstance(operand, Matrices) and operand.kind in ("general", "contraction"))
    ]
    used = set(graph_inputs(growth.outputs))
    free = [variable for variable in free if variable in used and variable.dtype.startswith("float")]
    taken = pytensor.grad(cost, free, disconnected_inputs="ignore", null_gradients="return")
    # A gradient of zero, as through a comparison, would be right under most faults.
    telling = {
        variable: gradient
        for variable, gradient in zip(free, taken, strict=True)
        if type(gradient.type) is pt.TensorType and growth.value_of(gradient).any()
    }
    growth.wrt = [variable for variable in telling if rng.rand() < 0.8] or [pick(list(telling), rng)]
    growth.cost, growth.outputs = cost, [telling[variable] for variable in growth.wrt]
    if _ops.written_in(growth.outputs) <= _ops.PLUMBING:
        raise ValueError("the gradient is a constant")
    growth.witnesses.append(cost)
    growth.spare = _MOST_NODES_OF_A_GRADIENT - MOST_NODES


def _batch(growth: Growth, rng: RandomState) -> None:
    old = pick([v for v, o in growth.inputs.items() if isinstance(o, Numbers | Matrices)], rng)
    operand = replace(growth.inputs[old], shape=(2, *growth.values[old].shape))
    new = variable_for(old.name, operand, growth.static)
    growth.inputs[new], growth.values[new] = operand, operand.draw(rng, ORDINARY)
    single = [*(use.variable for use in growth.uses), *growth.outputs, *growth.witnesses]
    stacked = dict(zip(single, vectorize_graph(single, {old: new}), strict=True))
    growth.uses = [use._replace(variable=stacked[use.variable]) for use in growth.uses]
    growth.outputs = [stacked[variable] for variable in growth.outputs]
    growth.witnesses = [stacked[variable] for variable in growth.witnesses]


def _samples(growth: Growth, inputs: list[Variable], rng: RandomState) -> dict[str, dict[Variable, Any]]:
    """The values that the graph was grown on, then each edge on which it stays sound."""
    found, nodes = {ORDINARY: growth.values}, growth.nodes
    for edge in _EDGES:
        barred = {use.variable for use in growth.uses if edge in use.without}
        drawn = {v: growth.inputs[v].draw(rng, edge) for v in inputs if v not in barred}
        if changed := {variable: np.asarray(value) for variable, value in drawn.items() if value is not None}:
            values = evaluate(nodes, _roots(growth.values) | changed)
            if growth.is_sound(values):
                found[edge] = values
    return found


def _is_smooth(growth: Growth, values: dict[Variable, Any], rng: RandomState) -> bool:
    """Whether the gradient stays much the same on both sides of these values."""
    steps = {
        v: np.sqrt(np.finfo(v.dtype).eps) * rng.uniform(0.1, 0.5, np.shape(values[v])) for v in growth.wrt
    }
    for sign in (1, -1):
        moved = {v: np.asarray(values[v] + sign * step, v.dtype) for v, step in steps.items()}
        near = evaluate(growth.nodes, _roots(values) | moved)
        if not all(v in near and np.allclose(near[v], values[v], 1e-2, 1e-3) for v in growth.outputs):
            return False
    return True


def _roots(values: dict[Variable, Any]) -> dict[Variable, Any]:
    return {variable: value for variable, value in values.items() if not variable.owner}
