"""The step that feeds the graph's last value to a Scan, whose body is grown as a graph is."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pytensor.tensor as pt
from numpy.random import RandomState
from pytensor.scan.utils import until

from conformance._data.graph import Variable
from conformance._data.turns import pick
from conformance._execution.graphs import ops as _ops
from conformance._execution.graphs.pickled import copied
from conformance._execution.graphs.releases import ancestors, scan
from conformance._sources.catalog.operands import Numbers, fixed
from conformance._sources.fuzz.feeding import SHAPES, add_case
from conformance._sources.fuzz.growth import Growth

_SEQUENCE_TAPS = ([0], [0], [0], [-1, 0], [0, 1], [-1, 1], [-2, 0])
_STATE_TAPS = ([-1], [-1], [-1], [-2, -1], [-3, -1], [-2])
# The last is symmetric, and would hide taps that are swapped.
_MIXES = (
    lambda a, b: a / 2 + b,
    lambda a, b: b - a / 2,
    lambda a, b: pt.tanh(a) * b,
    lambda a, b: a + b,
)
# Rewrites shorten a loop and its buffers by the steps that are read.
_PARTS = (
    slice(None),
    slice(None),
    -1,
    -1,
    slice(-2, None),
    slice(1, None),
    slice(-1),
    slice(None, None, -1),
    1,
)
_TRIES = 8
# A body may have this many nodes less than a graph.
_FEWER_NODES = 4


@dataclass
class _Tapped:
    """A sequence, or the first values of a state."""

    variable: Variable
    taps: list[int]
    # What the body reads at each tap.
    reads: list[Variable]


def add_loop(growth: Growth, rng: RandomState) -> None:
    source = (
        growth.last(rng) if growth.outputs else growth.operand(Numbers(pick(SHAPES, rng), "float64"), rng)
    )
    source = source if source.dtype in ("float32", "float64") else source.astype("float64")
    before = len(_ops.nodes_of([source, *growth.outputs]))
    sequences, states, others = _operands(growth, source, rng)

    body = growth.copy()
    reads = [read for tapped in (*sequences, *states) for read in tapped.reads]
    written, extras = [], []
    for own in [state.reads for state in states] or [reads]:
        mixed = _mixed(list(dict.fromkeys([*own, *reads[:2], pick(reads, rng), *others])), len(own) > 1, rng)
        body, result = _grown_from(body, mixed, rng)
        # Only a value of its own type can be the next state. Any other is an output of each step.
        keeps = result.dtype == mixed.dtype and body.values[result].shape == body.values[mixed].shape
        written += [result if keeps else mixed] if states else []
        extras += [] if states and keeps else [result]
    stop = _stop(body, [*written, *extras][0], rng) if rng.rand() < 0.2 else []

    options: dict[str, Any] = {
        "sequences": [{"input": tapped.variable, "taps": tapped.taps} for tapped in sequences],
        "go_backwards": bool(sequences) and rng.rand() < 0.15,
    }
    if not sequences or rng.rand() < 0.15:
        options["n_steps"] = body.operand(fixed(2 if sequences else rng.randint(2, 7)), rng)

    def loop(per_step: list[Variable]) -> list[Variable]:
        results = [*written, *per_step, *stop]
        outside = {v: v for v in ancestors(results) if not set(reads).intersection(ancestors([v]))}

        def step(*given: Variable) -> Any:
            new = copied(results, outside | dict(zip(reads, given, strict=True)))
            return (new[:-1], until(new[-1])) if stop else new

        first = [{"initial": state.variable, "taps": state.taps} for state in states]
        return scan(step, outputs_info=[*first, *[None] * len(per_step)], **options)

    # A second loop gives out all that the body computes, so that every step is seen to be sound.
    computed = [
        v for v in ancestors([*written, *extras, *body.witnesses]) if v.owner and v not in growth.values
    ]
    computed = [v for v in computed if type(v.type) is pt.TensorType]
    stacked = dict(zip(computed, loop(computed)[len(written) :], strict=True))
    growth.witnesses += stacked.values()
    growth.uses = [use._replace(variable=stacked.get(use.variable, use.variable)) for use in body.uses]
    growth.inputs = body.inputs
    growth.values |= {v: value for v, value in body.values.items() if not v.owner}

    results = loop(extras)
    for position in rng.permutation(len(results))[: 1 + (rng.rand() < 0.3)]:
        growth.outputs.append(results[position][pick(_PARTS, rng)])
    growth.spare += len(_ops.nodes_of(growth.outputs)) - before - 1


def _operands(
    growth: Growth, source: Variable, rng: RandomState
) -> tuple[list[_Tapped], list[_Tapped], list[Variable]]:
    """The sequences, the states and the non-sequences. The source is one of them."""
    shape = growth.value_of(source).shape
    sequences, states, others = [], [], [source]

    def tapped(variable: Variable, taps: list[int], stacked: bool = True) -> _Tapped:
        value, reads = (
            growth.value_of(variable),
            [(variable[0] if stacked else variable).type() for _ in taps],
        )
        for read, tap in zip(reads, taps, strict=True):
            growth.values[read] = np.asarray(value[tap - min(taps)] if stacked else value)
        return _Tapped(variable, taps, reads)

    def new(*lengths: int) -> Variable:
        return growth.operand(Numbers((*lengths, *shape), source.dtype), rng)

    if shape and 3 <= shape[0] <= 8 and rng.rand() < 0.75:
        sequences.append(tapped(others.pop(), pick(_SEQUENCE_TAPS, rng)))
        shape = shape[1:]
    if rng.rand() < 0.3:
        sequences.append(tapped(new(rng.randint(4, 7)), pick(_SEQUENCE_TAPS, rng)))
    for _ in range(pick([0, 1, 1, 1, 2] if sequences else [1, 1, 2], rng)):
        taps = pick(_STATE_TAPS, rng)
        if taps != [-1]:
            states.append(tapped(new(-min(taps)), taps))
        else:
            states.append(tapped(others.pop() if others and rng.rand() < 0.6 else new(), taps, stacked=False))
    if rng.rand() < 0.3:
        others.append(growth.operand(Numbers((), source.dtype), rng))
    return sequences, states, others


def _mixed(terms: list[Variable], tapped: bool, rng: RandomState) -> Variable:
    mixed = terms[0] if terms[1:] else pt.sin(terms[0])
    for n, term in enumerate(terms[1:]):
        mixed = pick(_MIXES if n or not tapped else _MIXES[:-1], rng)(mixed, term)
    return mixed


def _grown_from(body: Growth, start: Variable, rng: RandomState) -> tuple[Growth, Variable]:
    """By up to two cases, or now and then by a loop of its own."""
    body.value_of(start)
    body.outputs, body.spare = [start], len(_ops.nodes_of([start])) - _FEWER_NODES
    wanted = rng.randint(3)
    for _ in range(_TRIES):
        if wanted and (grown := body.attempt(add_loop if rng.rand() < 0.03 else add_case, rng)):
            body, wanted = grown, wanted - 1
    return body, body.outputs[-1]


def _stop(body: Growth, watched: Variable, rng: RandomState) -> list[Variable]:
    """A limit a little way from where the first step ends."""
    total, way = watched.sum(), pick([-1, 1], rng) * rng.uniform(0.1, 1)
    limit = body.operand(fixed(float(body.value_of(total)) + way), rng)
    return [total > limit if way > 0 else total < limit]
