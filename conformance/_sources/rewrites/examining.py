"""Holds what a rewrite makes of one graph to that graph."""

import contextlib
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from numpy.random import RandomState

from conformance._data.comparing import dense
from conformance._data.graph import Graph, Program, Sample
from conformance._data.observation import Failure, Outcome, Value
from conformance._data.row import Row
from conformance._data.status import REFERENCE, reference_for, uncompiled
from conformance._execution.adapters.registry import backend_named
from conformance._execution.firing import fired_on
from conformance._execution.graphs.ops import is_random
from conformance._execution.graphs.pickled import Alive
from conformance._execution.quiet import quietly
from conformance._judging.in_place import InThisWorker, judged_in_place
from conformance._judging.trial import Trial
from conformance._sources.rewrites.inventory import MAY_HIDE_ERRORS, Rewrite
from conformance._sources.rewrites.offering import tracks
from conformance._sources.rewrites.screen import Difference, difference
from conformance._sources.varying.evaluator import Evaluator, Run
from conformance._sources.varying.sampling import out_of_bounds, sample_of, valid_samples
from conformance._sources.varying.specimen import Specimen, Values
from conformance._sources.varying.values import Finder

_MOST_MASKS, _TRIES_TO_UNMASK, _TRIES_TO_RUN = 2, 12, 300


@dataclass(frozen=True)
class Doubt:
    """A sample on which a replacement differs from its original."""

    difference: Difference
    edge: str
    values: Values
    # None if the rewrite itself raised.
    replaced: Run | None = None


def doubts(
    specimen: Specimen, finder: Finder, replacement: Any, rng: RandomState, is_determined: bool
) -> Iterator[Doubt | None]:
    """For each sample. Raises NotImplementedError if the replacement has no Python code."""
    run_replacement = _runner(specimen, replacement)
    for edge, values, run in valid_samples(finder, specimen.values, rng):
        replaced = run_replacement(values)
        if replaced.error and backend_named(uncompiled(REFERENCE)).declines(replaced.error):
            raise NotImplementedError
        found = difference(run, specimen.outputs, replaced, replacement.outputs, is_determined)
        yield Doubt(found, edge, values, replaced) if found else None


def hidden_errors(
    rewrite: Rewrite, specimen: Specimen, replacement: Any, rng: RandomState
) -> Iterator[Doubt]:
    """The first sample on which an index that the rewrite takes is out of bounds, and nothing raises."""
    if not (taken := {node for node in specimen.indexing_nodes if tracks(rewrite, node)}):
        return
    with contextlib.suppress(NotImplementedError):
        run_replacement = _runner(specimen, replacement)
        for edge, values, run in out_of_bounds(Finder(specimen, rng), rng):
            if specimen.nodes[run.stop] in taken and not (replaced := run_replacement(values)).error:
                yield Doubt(Difference.NO_ERROR, edge, values, replaced)
                return


def _runner(specimen: Specimen, replacement: Any) -> Callable[[Values], Run]:
    roots, pairs = [*replacement.inputs, *replacement.outputs], (specimen.inputs, replacement.inputs)
    evaluator = Evaluator(replacement.toposort(), roots, with_premises=False)
    return lambda values: evaluator.run({new: values[old] for old, new in zip(*pairs, strict=True)})


def judged_alone(specimen: Specimen, replacement: Any, doubt: Doubt) -> Row:
    assert doubt.replaced is not None
    program = Program(specimen.inputs, list(replacement.outputs), as_written=list(specimen.outputs))
    sample = sample_of(doubt.edge, specimen, doubt.values)
    if error := doubt.replaced.error:
        sample = replace(sample, returned=Outcome(failure=Failure.of(error)))
    elif not is_random(specimen.outputs):
        results = (doubt.replaced.values[v] for v in replacement.outputs)
        values = [Value(dense(result), getattr(result, "format", "dense")) for result in results]
        sample = replace(sample, returned=Outcome(values))
    roles = ("draws",) * len(specimen.outputs) * is_random(specimen.outputs)
    graph = Graph.without_case("", Alive(program), [sample], only_on=(), roles=roles)
    return judged_in_place(graph, None, lambda _: ())


def program_of(rewrite: Rewrite, specimen: Specimen, doubt: Doubt) -> Program:
    excluding = (MAY_HIDE_ERRORS,) * (doubt.difference == Difference.NO_ERROR)
    return Program(specimen.inputs, list(specimen.outputs), including=rewrite.including, excluding=excluding)


def unmasked(rewrite: Rewrite, program: Program) -> Program | None:
    """Without the rewrites that take the graph before this one can. None if it fires as it is."""
    waiting = deque([program])
    for _ in range(_TRIES_TO_UNMASK):
        if not waiting:
            break
        one = waiting.popleft()
        fired = fired_on(one, rewrite.mode.excluding(*one.excluding))
        if rewrite.name in fired:
            return None if one is program else one
        if len(one.excluding) < len(program.excluding) + _MOST_MASKS:
            waiting += (replace(one, excluding=(*one.excluding, name)) for name in fired)
    return None


def runs_as_written(graph: Graph) -> Iterator[bool]:
    """For a worker. One that another PyTensor has built may have Ops that this one does not understand."""
    try:
        with quietly():
            values = Finder(Specimen(graph.recipe.build().outputs), RandomState(0)).values(_TRIES_TO_RUN)
    except Exception:
        values = None
    yield values is not None


def judged_in_its_mode(rewrite: Rewrite, program: Program, sample: Sample) -> Row:
    """Through `pytensor.function`."""
    graph = Graph.without_case("", Alive(program), [sample])
    return Trial(graph, InThisWorker(), reference=reference_for(rewrite.backend)).row(rewrite.backend)
