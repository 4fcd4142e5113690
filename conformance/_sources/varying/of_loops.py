"""Variations of a Scan that its author could have written."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any

import pytensor
import pytensor.tensor as pt

from conformance._data.graph import Variable
from conformance._execution.graphs.pickled import copied
from conformance._execution.graphs.releases import toposort
from conformance._execution.graphs.scans import Loop, Strand
from conformance._sources.varying.specimen import Specimen, Variation, is_tensor

# Rewrites shorten a loop and its buffers by the steps that are read.
_PARTS = (-1, 0, -2, -3, slice(None), slice(-2, None), slice(2), slice(1, -1), slice(None, None, -1))
_TRUNCATED_TO = 2


def of_loops(specimen: Specimen) -> Iterator[Variation]:
    loops = [loop for node in specimen.nodes if (loop := Loop.of(node))]
    if not loops or any(loop.is_a_gradient for loop in loops):
        return
    floats = [v for v in specimen.inputs if is_tensor(v) and v.dtype.startswith("float")]
    for kind, steps in (("gradient", -1), ("truncated gradient", _TRUNCATED_TO)):
        for wrt in [*([v] for v in floats), floats]:
            yield Variation(kind, kind, partial(_gradient, specimen, loops, wrt, steps))
    for loop in loops:
        yield Variation("steps", "steps as input", partial(_with_fewer_steps, specimen, loop))
        for strand in (strand for strand in loop.strands if strand.result is not None):
            for part in _PARTS:
                for others in ([], specimen.outputs):
                    kind = "last step" if part == -1 else "some steps"
                    yield Variation(kind, kind, partial(_reading, specimen, others, strand, part))
        for kind, other in _other_bodies(loop):
            yield Variation("body", kind, partial(_with_body, specimen, loop, *other))
            yield Variation("second loop", "a second loop", partial(_with_both, specimen, loop, *other))
        for limit in (-1, 1):
            yield Variation("steps", "until", partial(_stopping, specimen, loop, limit))


def _gradient(specimen: Specimen, loops: list[Loop], wrt: list[Variable], steps: int) -> Specimen:
    def truncated(node: Any, *operands: Variable) -> Any:
        op = copy(node.op)
        op.truncate_gradient = steps
        return op(*operands, return_list=True)

    outputs = specimen.changed(nodes={loop.node: partial(truncated, loop.node) for loop in loops}).outputs
    cost = pt.add(0, *(pt.sqr(v).sum() for v in outputs))
    return Specimen(pytensor.grad(cost, wrt, disconnected_inputs="ignore"), specimen.values)


def _with_fewer_steps(specimen: Specimen, loop: Loop) -> Specimen:
    steps, most = loop.node.inputs[0], pt.lscalar()
    return specimen.changed({steps: pt.minimum(steps, most).astype(steps.dtype)})


def _reading(specimen: Specimen, others: Sequence[Variable], strand: Strand, part: Any) -> Specimen:
    """A late state is read from the whole buffer, as rewrites see it once they have merged the indices."""
    whole: Any = strand.result
    return Specimen([*others, (whole if part in (-1, -2) else whole[strand.depth :])[part]], specimen.values)


def _other_bodies(loop: Loop) -> Iterator[tuple[str, tuple[Variable, Variable]]]:
    """What a step depends on decides what may leave the loop."""
    computed = [v for node in toposort(loop.writes) for v in node.outputs]
    for old in (*loop.reads, *computed):
        for new in (v for v in loop.reads if v is not old and v.type == old.type):
            yield "another read", (old, new)
        if is_tensor(old) and not old.owner and old.dtype.startswith("float"):
            yield "more work", (old, pt.sin(old))


def _with_body(specimen: Specimen, loop: Loop, old: Variable, new: Variable) -> Specimen:
    writes = copied(loop.writes, {old: new})
    return specimen.changed(loop.writing(writes).built())


def _with_both(specimen: Specimen, loop: Loop, old: Variable, new: Variable) -> Specimen:
    return Specimen([*specimen.outputs, *_with_body(specimen, loop, old, new).outputs], specimen.values)


def _stopping(specimen: Specimen, loop: Loop, limit: int) -> Specimen:
    total = loop.writes[0].sum()
    return specimen.changed(replace(loop, stop=[total * limit > 1]).built())
