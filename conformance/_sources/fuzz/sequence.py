"""The graphs of one seed, in order."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pytensor

from conformance._data.errors import UsageError
from conformance._data.graph import Graph, Program
from conformance._data.status import REFERENCE
from conformance._execution.adapters.registry import backend_named, why_absent
from conformance._execution.executor import Executor
from conformance._execution.firing import fired_on
from conformance._execution.graphs import ops as _ops
from conformance._execution.graphs.pickled import Pickled, detached
from conformance._execution.process import WorkerLost
from conformance._execution.quiet import quietly
from conformance._sources.fuzz.growing import CONTENDERS, grow

FAMILY = "fuzz"


class GraphSequence:
    """The order depends on the seed alone, not on the backends or on any verdict."""

    def __init__(self, seed: int, earlier: Sequence[Graph] = ()) -> None:
        """It goes on after the `earlier` graphs of the same seed."""
        last = max((parse_id(graph.id).number for graph in earlier), default=0)
        self._seed, self._number = seed, last + -last % CONTENDERS
        self._fired = {rewrite for graph in earlier for rewrite in graph.rewrites}

    def next(self, executor: Executor) -> Graph:
        contenders: list[Graph] = []
        while len(contenders) < CONTENDERS:
            self._number += 1
            with contextlib.suppress(WorkerLost):
                contenders.append(_ask(executor, self._seed, self._number))
        best = max(contenders, key=lambda contender: len(contender.rewrites - self._fired))
        self._fired |= best.rewrites
        return best


class GraphId(NamedTuple):
    seed: int
    number: int
    # Of a graph that was met while reducing: the reducer's way to it from the one that was generated.
    trails: list[str]


def parse_id(graph_id: str) -> GraphId:
    if not (match := re.fullmatch(rf"{FAMILY}:(\d+):(\d+)((?::\w+(?:-\w+)+)*)", graph_id)):
        raise UsageError(f"{graph_id!r} is not the id of a generated graph, such as {FAMILY}:7:120")
    return GraphId(int(match[1]), int(match[2]), match[3].split(":")[1:])


def by_id(graph_id: str, executor: Executor) -> Graph:
    """The generated graph, before any trail in the id is followed."""
    seed, number, _ = parse_id(graph_id)
    try:
        return _ask(executor, seed, number)
    except WorkerLost as lost:
        raise UsageError(f"{graph_id} cannot be generated: {lost.failure.message}") from lost


def _ask(executor: Executor, seed: int, number: int) -> Graph:
    (generated,) = executor.ask(REFERENCE, f"{__name__}:generate", seed, number)
    return generated


def generate(seed: int, number: int) -> Iterator[Graph]:
    """Runs in a worker, since growing a graph evaluates it."""
    with quietly():
        program, samples = grow(seed, number)
    name = f"{FAMILY}:{seed}:{number}"
    recipe = Pickled.of(detached(program))
    yield Graph.without_case(
        name,
        recipe,
        samples,
        rerun=f"pytensor-conformance fuzz --id {name}",
        family=FAMILY,
        ops=frozenset(_ops.written_in(program.results)),
        rewrites=_fired_on(program),
    )


def _fired_on(program: Program) -> frozenset[str]:
    """Under Numba's rewrites, which are the most. Without a compiler, constants are folded in Python."""
    with pytensor.config.change_flags(cxx=""):
        return frozenset(fired_on(program, backend_named("py" if why_absent("numba") else "numba").mode()))
