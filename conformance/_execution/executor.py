"""Keeps one worker per backend alive, and turns a worker's death into data."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from conformance._data.graph import Graph, Sample
from conformance._data.observation import (
    Compiled,
    Description,
    Failure,
    Measurements,
    Observation,
    Outcome,
    Refereeing,
)
from conformance._data.status import REFERENCE
from conformance._execution.adapters.registry import backend_named
from conformance._execution.cache.fingerprint import Imported, imported_pytensor
from conformance._execution.cache.uses import UNTOLD
from conformance._execution.process import Worker, WorkerLost
from conformance._execution.recurrence import Task, recurring

# After this many, a graph's remaining samples are not run.
_DEATHS_PER_GRAPH = {"crash": 4, "timeout": 2}


class Runner(Protocol):
    """What a trial needs of whatever runs its graph. `Executor` tells what each method does."""

    # The C++ compiler, where that is known.
    compiler: str | None
    # The parts of PyTensor and the libraries that have been used since this was last cleared.
    used: set[str]

    def observe(self, graph: Graph, backend: str, samples: Sequence[Sample]) -> Observation: ...

    def referee(self, graph: Graph, narrow: bool = False, beside: str | None = None) -> Refereeing: ...

    def ask(self, backend: str, function: str, *arguments: Any) -> Iterator[Any]: ...

    def warm_up(self, backend: str) -> None: ...

    def discarding(self, backend: str) -> AbstractContextManager[None]: ...


class Executor:
    def __init__(
        self,
        cache: Path,
        timeout: float,
        flags: Mapping[str, str] | None = None,
        pytensor: Imported | None = None,
        device: str | None = None,
        compiler: str | None = None,
    ) -> None:
        """`pytensor` is what each worker must import; by default, what this process would."""
        self.timeout, self._pytensor = timeout, pytensor or imported_pytensor()
        self._cache, self.flags = cache, {"floatX": "float64", **(flags or {})}
        self._workers: dict[str, Worker] = {}
        self.device, self.compiler, self._closed = device, compiler, False
        self.used = set[str]()
        # A worker serves one thread at a time.
        self._turns: dict[str, threading.RLock] = defaultdict(threading.RLock)

    def observe(self, graph: Graph, backend: str, samples: Sequence[Sample]) -> Observation:
        task, unrepeated = (
            Task(graph.id, "conformance._execution.observing:observe", (graph.recipe, backend)),
            list[str](),
        )
        header, items = self._collect(backend, task, samples, unrepeated)
        return Observation(
            Compiled(failure=header) if isinstance(header, Failure) else header,
            {name: Outcome(failure=i) if isinstance(i, Failure) else i for name, i in items.items()},
            unrepeated,
        )

    def referee(self, graph: Graph, narrow: bool = False, beside: str | None = None) -> Refereeing:
        """A graph with imitations runs in the worker of the backend `beside`, whose library they may call."""
        task = Task(graph.id, "conformance._judging.referee.tasks:referee", (graph.recipe, narrow))
        header, items = self._collect(beside or REFERENCE, task, graph.samples, [])
        return Refereeing(
            Description(failure=header) if isinstance(header, Failure) else header,
            {
                name: Measurements(Outcome(failure=i)) if isinstance(i, Failure) else i
                for name, i in items.items()
            },
        )

    def ask(self, backend: str, function: str, *arguments: Any) -> Iterator[Any]:
        """Runs the generator `module:function` in a backend's worker. May raise WorkerLost."""
        with self._turns[_home(backend)]:
            yield from self._run(self._worker(backend), backend, Task("another graph", function, arguments))

    def _run(self, worker: Worker, backend: str, task: Task) -> Iterator[Any]:
        try:
            for item in worker.stream(task.function, task.arguments, self.timeout):
                if failure := getattr(item, "failure", None):
                    worker.rule_out_full_disk(failure.message)
                yield item
        except BaseException:
            self.used.add(UNTOLD)
            self.discard(backend)
            raise
        self.used |= worker.used
        worker.history.append(task)

    def warm_up(self, backend: str) -> None:
        """Starts a worker without waiting for it."""
        turn = self._turns[_home(backend)]
        if turn.acquire(blocking=False):
            try:
                self._worker(backend)
            finally:
                turn.release()

    @contextmanager
    def discarding(self, backend: str) -> Iterator[None]:
        """Ends the worker after the block, before another backend that shares it has a turn."""
        with self._turns[_home(backend)]:
            try:
                yield
            finally:
                self.discard(backend)

    def discard(self, backend: str) -> None:
        if worker := self._workers.pop(_home(backend), None):
            worker.stop()

    def close(self) -> None:
        self._closed = True
        for backend in list(self._workers):
            self.discard(backend)

    def _worker(self, backend: str) -> Worker:
        if self._closed:
            raise KeyboardInterrupt
        home = _home(backend)
        if home in self._workers and self._workers[home].growth > backend_named(home).growth_limit:
            self.discard(home)
        if home not in self._workers:
            variables = backend_named(home).variables(self.device)
            self._workers[home] = Worker(home, self._cache, self.flags, self._pytensor, variables=variables)
        return self._workers[home]

    def _collect(
        self, backend: str, task: Task, samples: Sequence[Sample], unrepeated: list[str]
    ) -> tuple[Any, dict[str, Any]]:
        """The task's header and its item for each sample. A Failure stands for one that was lost."""
        pending = sorted(samples, key=lambda sample: sample.must_raise)
        header, items = None, {}
        lives = dict(_DEATHS_PER_GRAPH)
        with self._turns[_home(backend)]:
            while header is None or pending:
                # A sample that may corrupt the heap goes last in its batch.
                batch = pending[: next((n + 1 for n, s in enumerate(pending) if s.must_raise), len(pending))]
                answers, death = self._answers(backend, task, batch, unrepeated)
                if not answers:
                    return death, {}
                header, *found = answers
                if header.failure:
                    return header, {}
                for item in [*found[: len(batch) - 1], death][: len(batch)] if death else found:
                    items[pending.pop(0).name] = item
                if death:
                    lives[death.kind] -= 1
                    if not lives[death.kind]:
                        reason = (
                            f"not run after {_DEATHS_PER_GRAPH[death.kind]} samples ended in a {death.kind}"
                        )
                        return header, items | {sample.name: Failure("skipped", reason) for sample in pending}
                elif found and isinstance(found[-1], Outcome) and found[-1].taints_worker:
                    self.discard(backend)
        return header, items

    def _answers(
        self, backend: str, task: Task, batch: Sequence[Sample], unrepeated: list[str]
    ) -> tuple[list[Any], Failure | None]:
        """What the worker sent, and how it died if it did. A death that does not recur is only noted."""
        worker, answers = self._worker(backend), []
        try:
            for answer in self._run(worker, backend, task.with_samples(batch)):
                answers.append(answer)
        except WorkerLost as lost:
            attempt = partial(self._attempt, backend, task)
            if death := recurring(lost.failure, worker.history, batch[: len(answers)], attempt):
                return answers, death
            unrepeated.append(lost.failure.message)
            self.discard(backend)
            return self._answers(backend, task, batch, unrepeated)
        return answers, None

    def _attempt(
        self, backend: str, task: Task, earlier: Sequence[Task], samples: Sequence[Sample]
    ) -> Failure | None:
        self.discard(backend)
        worker = self._worker(backend)
        try:
            for step in (*earlier, task.with_samples(samples)):
                list(self._run(worker, backend, step))
        except WorkerLost as lost:
            return lost.failure
        finally:
            self.discard(backend)
        return None


def _home(backend: str) -> str:
    return backend_named(backend).home
