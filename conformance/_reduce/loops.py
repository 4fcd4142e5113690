"""The passes that look inside a Scan."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pytensor.tensor as pt

from conformance._data.graph import Argument, Variable
from conformance._execution.graphs.pickled import copied
from conformance._execution.graphs.releases import ancestors, toposort
from conformance._execution.graphs.scans import Loop, Strand
from conformance._reduce.candidate import Candidate, Values

_STEPS_TRIED = 4


def body_alone(current: Candidate, values: Callable[[], Values]) -> Iterator[Candidate]:
    """One step of a loop, without the loop. Most faults in a Scan are those of an Op in its body."""
    for loop in current.loops:
        for step in range(_STEPS_TRIED):
            try:
                given = {
                    read: _read(current, values(), strand, tap + strand.depth + step, read)
                    for strand in loop.strands
                    for tap, read in zip(strand.taps, strand.reads, strict=True)
                }
            except (LookupError, TypeError):  # no such step, or no array
                break
            yield current.over(given).part(list(dict.fromkeys(v for v in loop.writes if v.owner)))


def simpler_loops(current: Candidate, _: Callable[[], Values]) -> Iterator[Candidate]:
    """With fewer operands, without its `until`, or with a node of its body left out."""
    needed = {*current.program.results, *(v for node in current.nodes for v in node.inputs)}
    proposals = []
    for loop in current.loops:
        for other in _others(loop):
            with contextlib.suppress(Exception):  # Scan refuses this body
                proposals.append(current.rebuilt(_pruned(other, needed).built()))
    yield from sorted(proposals, key=lambda proposal: proposal.complexity)


def _read(current: Candidate, values: Values, strand: Strand, position: int, read: Variable) -> Argument:
    whole = current.value_of(strand.operand if strand.result is None else strand.result, values)
    if not isinstance(read.type, pt.TensorType):
        raise TypeError(read.type)
    return Argument.of(np.array(whole if strand.kind == "non_sequence" else whole[position]))


def _others(loop: Loop) -> Iterator[Loop]:
    yield loop
    if loop.stop:
        yield replace(loop, stop=[])
    for node in toposort(loop.writes):
        for stand_in in _stand_ins(node, loop):
            with contextlib.suppress(Exception):
                yield loop.writing(copied(loop.writes, {node.outputs[0]: stand_in}))


def _stand_ins(node: Any, loop: Loop) -> list[Variable]:
    """Its operands. In place of a step's whole result, anything that the step reads."""
    options = [*node.inputs, *(loop.reads if node.outputs[0] in loop.writes else ())]
    return list(dict.fromkeys(v for v in options if v.type == node.outputs[0].type))


def _pruned(loop: Loop, needed: set[Variable]) -> Loop:
    """Without the strands on which no needed result depends."""
    kept = [strand for strand in loop.strands if strand.result in needed]
    while True:
        read = set(ancestors([*loop.stop, *(write for strand in kept for write in strand.writes)]))
        wider = [strand for strand in loop.strands if strand in kept or read.intersection(strand.reads)]
        if wider == kept:
            return replace(loop, strands=kept)
        kept = wider
