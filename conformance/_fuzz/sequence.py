"""The graphs of one seed, in order."""

import contextlib
import re
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pytensor
from pytensor.graph.features import Feature

from conformance import _ops
from conformance._backends.registry import backend_named, why_absent
from conformance._errors import UsageError
from conformance._execution.executor import Executor
from conformance._execution.probes import rewritten
from conformance._execution.process import WorkerLost
from conformance._execution.tasks import heard
from conformance._fuzz.growing import grow
from conformance._sources.graph import Graph, Program
from conformance._sources.pickled import Pickled, detached
from conformance._status import REFERENCE

FAMILY = "fuzz"
# Of this many graphs, the one that fires the most rewrites not yet seen is run.
_CONTENDERS = 2


@dataclass(frozen=True)
class Generated:
    graph: Graph
    ops: frozenset[str]
    rewrites: frozenset[str]


class GraphSequence:
    """Shared by threads. The order depends on the seed alone, not on the backends or on any verdict."""

    def __init__(self, seed: int) -> None:
        self._seed, self._number, self._turn = seed, 0, threading.Lock()
        self._fired: set[str] = set()

    def next(self, executor: Executor) -> Generated:
        with self._turn:
            contenders: list[Generated] = []
            while len(contenders) < _CONTENDERS:
                self._number += 1
                with contextlib.suppress(WorkerLost):
                    contenders.append(_ask(executor, self._seed, self._number))
            best = max(contenders, key=lambda contender: len(contender.rewrites - self._fired))
            self._fired |= best.rewrites
            return best


def parse_id(graph_id: str) -> tuple[int, int]:
    if not (match := re.fullmatch(rf"{FAMILY}:(\d+):(\d+)", graph_id)):
        raise UsageError(f"{graph_id!r} is not the id of a generated graph, such as {FAMILY}:7:120")
    return int(match[1]), int(match[2])


def by_id(graph_id: str, executor: Executor) -> Generated:
    try:
        return _ask(executor, *parse_id(graph_id))
    except WorkerLost as lost:
        raise UsageError(f"{graph_id} cannot be generated: {lost.failure.message}") from lost


def _ask(executor: Executor, seed: int, number: int) -> Generated:
    (generated,) = executor.ask(REFERENCE, f"{__name__}:generate", seed, number)
    return generated


def generate(seed: int, number: int) -> Iterator[Generated]:
    """Runs in a worker, since growing a graph evaluates it."""
    with heard([]):
        program, samples = grow(seed, number)
    name = f"{FAMILY}:{seed}:{number}"
    recipe = Pickled.of(detached(program))
    graph = Graph(name, recipe, samples, f"pytensor-conformance fuzz --id {name}", FAMILY, unscripted=True)
    yield Generated(graph, frozenset(_ops.written_in(program.results)), _fired_on(program))


class _Witness(Feature):
    def __init__(self) -> None:
        self.fired: set[str] = set()

    def on_change_input(self, fgraph: Any, node: Any, i: int, old: Any, new: Any, reason: Any = None) -> None:
        if name := re.match(r"\w+", str(reason or "")):
            self.fired.add(name[0])


def _fired_on(program: Program) -> frozenset[str]:
    """Under Numba's rewrites, which are the most. Without a compiler, constants are folded in Python."""
    witness = _Witness()
    with contextlib.suppress(Exception), pytensor.config.change_flags(cxx=""):
        rewritten(program, backend_named("py" if why_absent("numba") else "numba").mode(), witness)
    return frozenset(witness.fired)
