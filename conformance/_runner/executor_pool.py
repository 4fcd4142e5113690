"""The processes on which one worker runs its graphs."""

import contextlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from conformance._data.graph import Graph, Sample
from conformance._data.row import Row
from conformance._data.status import REFERENCE
from conformance._execution.executor import Executor
from conformance._execution.process import WorkerLost
from conformance._judging.trial import Imitations, MayDamage, Trial
from conformance._runner.memory import Memory
from conformance._runner.settings import Settings

# Each set of settings needs processes of its own, since JAX reads floatX once, on import.
_SETS_KEPT = 2
_VALID_EDGES = "conformance._sources.varying.recorded_edges:valid_edges"


class ExecutorPool:
    def __init__(self, settings: Settings, threads: int = 1) -> None:
        """`threads` is how many backends run a graph at the same time."""
        self._settings, self._pool = settings, ThreadPoolExecutor(threads)
        self.memory = Memory(settings)
        self._executors: dict[object, Executor] = {}

    def executor(self, graph: Graph) -> Executor:
        key = frozenset(graph.settings.items()), graph.needs
        self._executors[key] = (
            self._executors.pop(key) if key in self._executors else self._settings.executor(graph.settings)
        )
        if len(self._executors) > _SETS_KEPT:
            self._executors.pop(next(iter(self._executors))).close()
        return self._executors[key]

    def trial(
        self,
        graph: Graph,
        reference: str = REFERENCE,
        imitations: Imitations = lambda _: (),
        may_damage: MayDamage = lambda *_: False,
    ) -> Trial:
        return Trial(
            graph,
            self.executor(graph),
            self.memory.of_evidence(graph),
            imitations=imitations,
            may_damage=may_damage,
            reference=reference,
        )

    def with_edges(self, graph: Graph) -> Graph:
        edges: list[Sample] = []
        if graph.wants_edges and graph.samples:
            arguments = graph.recipe, graph.samples[0], "gradient" in graph.roles
            with contextlib.suppress(WorkerLost):  # the edges so far are kept
                edges.extend(self.executor(graph).ask(REFERENCE, _VALID_EDGES, *arguments))
        return replace(graph, samples=(*graph.samples, *edges), wants_edges=False)

    def each(self, row_of: Callable[[str], Row], backends: Sequence[str]) -> list[Row]:
        return list(self._pool.map(row_of, backends))

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        # This is also what ends the threads after an interruption.
        for executor in self._executors.values():
            executor.close()
        self._pool.shutdown()
