"""Traces graphs in worker processes, on the PyTensor that this process has."""

import math
import threading
import time
from collections import defaultdict
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from itertools import groupby

from conformance._execution.adapters.registry import backend_named
from conformance._execution.process import Worker, WorkerLost
from conformance._history.changed.tracing.recording import BRIEF_VARIABLE, FOLDER_VARIABLE
from conformance._history.changed.tracing.trace import Traces
from conformance._reports import terminal
from conformance._runner.settings import DEFAULT_TIMEOUT, Settings
from conformance._sources.catalog.loading import CaseGraph

_PACKAGE = "conformance._history.changed.tracing"
# Below this many graphs a worker costs more to start than it saves.
_GRAPHS_PER_WORKER = 60
_GROWTH_LIMIT = 700 * 2**20


@dataclass(frozen=True)
class TraceTimeLimits:
    """Limits past which graphs are left without a trace. The first graph is always tried."""

    # For all the graphs, not counting the start of a worker.
    seconds: float = math.inf
    # For one. Without it, a graph has the usual timeout and then counts as one that cannot be traced.
    seconds_each: float | None = None


NO_HASTE = TraceTimeLimits()


def by_file(graphs: Sequence[CaseGraph]) -> list[list[CaseGraph]]:
    return [list(group) for _, group in groupby(graphs, key=lambda graph: (graph.path, graph.case.needs))]


def run_on(backend: str, graphs: Sequence[CaseGraph]) -> list[CaseGraph]:
    """A line that only the others would execute is checked by no run."""
    return [graph for graph in graphs if graph.runs_on(backend) and not graph.why_not_run]


@dataclass(frozen=True)
class Tracer:
    settings: Settings
    cores: int
    # Whether all of PyTensor is recorded, and not only each backend's own folder.
    whole: bool
    # See `BRIEF_VARIABLE`.
    brief: bool = False
    # By backend and the package that graphs need: workers that wait, since a start is worth 20 traces.
    waiting: dict[tuple[str, str | None], list[Worker]] = field(default_factory=lambda: defaultdict(list))
    # The graphs that have taken longer than `TraceTimeLimits.seconds_each`.
    slow: set[str] = field(default_factory=set)

    def warm_up(self, backend: str) -> None:
        """Starts a worker without waiting for it. It stays until this process ends."""
        if not self.waiting[backend, None]:
            self.waiting[backend, None].append(self.start(backend))

    def trace(
        self,
        graphs: Sequence[CaseGraph],
        backend: str,
        purpose: str,
        every_sample: bool = False,
        time_limits: TraceTimeLimits = NO_HASTE,
    ) -> Generator[tuple[list[CaseGraph], Traces], None, None]:
        """Yields the graphs of one case file at a time, with their traces."""
        graphs = [graph for graph in graphs if not (time_limits.seconds_each and graph.id in self.slow)]
        if not graphs:
            return
        crew = Crew(self, backend, every_sample, time_limits)
        is_warm = bool(self.waiting[backend, None])
        pool = ThreadPoolExecutor(max(1, min(self.cores, len(graphs) // _GRAPHS_PER_WORKER)))
        jobs = {pool.submit(crew.traces, group): group for group in by_file(graphs)}
        try:
            with terminal.progress(f"graphs traced on {backend}, {purpose}", len(graphs)) as bar:
                done = 0
                for job in as_completed(jobs):
                    group = jobs.pop(job)
                    if traced := (traces := job.result()).by_graph:
                        bar(done := done + len(traced))
                        yield group, traces
            if is_warm:
                crew.release_one()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            crew.close()
            pool.shutdown()

    def start(self, backend: str) -> Worker:
        settings, folder = self.settings, "" if self.whole else f"link/{backend}"
        variables = backend_named(backend).variables(settings.device)
        variables |= {FOLDER_VARIABLE: folder, BRIEF_VARIABLE: "1" * self.brief}
        return Worker(backend, settings.cache, {"floatX": "float64"}, settings.pytensor, _PACKAGE, variables)


class Crew:
    """One worker for each thread, and another for graphs that import PyMC, which adds rewrites."""

    def __init__(
        self, tracer: Tracer, backend: str, every_sample: bool, time_limits: TraceTimeLimits = NO_HASTE
    ) -> None:
        self._tracer, self._backend, self._every_sample = tracer, backend, every_sample
        self._time_limits, self._deadline = time_limits, math.inf
        self._workers: dict[tuple[int, str | None], Worker] = {}
        self._turn, self._closed = threading.Lock(), False

    def traces(self, graphs: list[CaseGraph]) -> Traces:
        needs = graphs[0].case.needs
        traces, timeout = Traces(), max(self._tracer.settings.timeout, DEFAULT_TIMEOUT)
        for graph in graphs:
            if time.monotonic() > self._deadline:
                break
            try:
                self._ask(needs, [], timeout)  # a new worker imports what it needs
                self._deadline = min(self._deadline, time.monotonic() + self._time_limits.seconds)
                traces.update(*self._ask(needs, [graph], self._time_limits.seconds_each or timeout))
            except WorkerLost as lost:
                self._discard(needs)
                if lost.failure.kind == "timeout" and self._time_limits.seconds_each:
                    self._tracer.slow.add(graph.id)
                else:
                    traces.by_graph[graph.id] = None
            else:
                if self._worker(needs).growth > _GROWTH_LIMIT:
                    self._discard(needs)
        return traces

    def release_one(self) -> None:
        for needs, key in {key[1]: key for key in self._workers}.items():
            self._tracer.waiting[self._backend, needs].append(self._workers.pop(key))

    def close(self) -> None:
        with self._turn:
            self._closed = True
            while self._workers:
                self._workers.popitem()[1].stop()

    def _ask(self, needs: str | None, graphs: list[CaseGraph], timeout: float) -> list[Traces]:
        task = f"{_PACKAGE}.rehearsal:traces"
        return list(
            self._worker(needs).stream(task, (graphs, self._backend, self._every_sample, needs), timeout)
        )

    def _worker(self, needs: str | None) -> Worker:
        with self._turn:
            if self._closed:
                raise KeyboardInterrupt
            if (thread := (threading.get_ident(), needs)) not in self._workers:
                waiting = self._tracer.waiting[self._backend, needs]
                self._workers[thread] = waiting.pop() if waiting else self._tracer.start(self._backend)
            return self._workers[thread]

    def _discard(self, needs: str | None) -> None:
        with self._turn:
            if worker := self._workers.pop((threading.get_ident(), needs), None):
                worker.stop()
