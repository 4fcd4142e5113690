"""The steps that led from a graph to a candidate, by which the candidate can be made again without a backend.

A trail such as `ordinary-s0-n3` names a sample, and then for each step a pass and which of its proposals.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import islice

from conformance._data.errors import UsageError
from conformance._data.graph import Graph
from conformance._execution.executor import Executor
from conformance._reduce import loops, passes
from conformance._reduce.candidate import Candidate, Values, values_in
from conformance._reduce.passes import Pass

_PASSES: dict[str, Pass] = {
    "s": passes.starts,
    "b": loops.body_alone,
    "a": passes.around_one_node,
    "r": passes.fewer_results,
    "w": passes.windows,
    "n": passes.fewer_nodes,
    "l": loops.simpler_loops,
    "p": passes.plainer_setting,
    "h": passes.smaller_shapes,
    "v": passes.plainer_values,
    "o": passes.without_one_op,
}
_LETTERS = {one: letter for letter, one in _PASSES.items()}


def proposals(one: Pass, current: Candidate, values: Callable[[], Values]) -> Iterator[Candidate]:
    """Each with its trail. A pass without a letter hands on candidates that have theirs."""
    for n, proposal in enumerate(one(current, values)):
        yield (
            replace(proposal, trail=(*current.trail, f"{_LETTERS[one]}{n}")) if one in _LETTERS else proposal
        )


def proposal(one: Pass, n: int, current: Candidate, executor: Executor) -> Candidate | None:
    return next(islice(proposals(one, current, cache(partial(values_in, executor, current))), n, None), None)


def as_graph(candidate: Candidate, parent: Graph) -> Graph:
    name = f"{parent.id}:{'-'.join(candidate.trail)}"
    return replace(
        candidate.graph(), id=name, rerun=parent.rerun.replace(parent.id, name), family=parent.family
    )


def retraced(graph: Graph, trail: str, executor: Executor) -> Graph:
    name, *steps = trail.split("-")
    current = next((Candidate.of(graph, sample) for sample in graph.samples if sample.name == name), None)
    for step in steps:
        if current is not None and re.fullmatch(f"[{''.join(_PASSES)}][0-9]{{1,9}}", step):
            current = proposal(_PASSES[step[0]], int(step[1:]), current, executor)
        else:
            current = None
    if current is None or not steps or not current.program.results:
        raise UsageError(
            f"no graph is reached from {graph.id} by {trail!r}: an id holds only while PyTensor, "
            "this harness and its catalog stay the same"
        )
    return as_graph(current, graph)
