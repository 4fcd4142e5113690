"""Keeps one worker per backend alive, and turns a worker's death into data."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from conformance._backends.registry import is_native
from conformance._execution.observation import (
    Compiled,
    Description,
    Failure,
    Observation,
    Opinion,
    Outcome,
    Refereeing,
)
from conformance._execution.process import Worker, WorkerLost
from conformance._sources.graph import Recipe, Sample
from conformance._status import REFERENCE

_TASKS = "conformance._execution.tasks"
# Compilers keep what they compile, so a worker is replaced when it has grown by this since its first task.
# Numba and PyTorch get more, because they lose most by starting again.
_GROWTH_LIMIT = 150 * 2**20
_GROWTH_LIMITS = {"numba": 500 * 2**20, "pytorch": 1000 * 2**20}
# After this many, a graph's remaining samples are not run.
_DEATHS_PER_GRAPH = {"crash": 4, "timeout": 2}


class Executor:
    def __init__(self, cache: Path, timeout: float, flags: Mapping[str, str] | None = None) -> None:
        self.timeout = timeout
        self._cache, self.flags = cache, flags or {}
        self._workers: dict[str, Worker] = {}
        self._closed = False
        # A worker serves one thread at a time.
        self._turns: dict[str, threading.RLock] = defaultdict(threading.RLock)

    def observe(self, recipe: Recipe, backend: str, samples: Sequence[Sample]) -> Observation:
        with self._turns[_home(backend)]:
            header, items = self._collect(backend, "observe", (recipe, backend), samples)
        return Observation(
            Compiled(failure=header) if isinstance(header, Failure) else header,
            {
                name: Outcome(failure=item) if isinstance(item, Failure) else item
                for name, item in items.items()
            },
        )

    def referee(self, recipe: Recipe, samples: Sequence[Sample], narrow: bool = False) -> Refereeing:
        with self._turns[REFERENCE]:
            header, items = self._collect(REFERENCE, "referee", (recipe, narrow), samples)
        return Refereeing(
            Description(failure=header) if isinstance(header, Failure) else header,
            {name: Opinion(Outcome(failure=i)) if isinstance(i, Failure) else i for name, i in items.items()},
        )

    def ask(self, backend: str, task: str, *arguments: Any) -> Iterator[Any]:
        """Runs the generator `module:function` in a backend's worker. May raise WorkerLost."""
        try:
            yield from self._worker(backend).stream(task, arguments, self.timeout)
        except BaseException:
            self.discard(backend)
            raise

    def warm_up(self, backend: str) -> None:
        """Starts a worker without waiting for it."""
        turn = self._turns[_home(backend)]
        if turn.acquire(blocking=False):
            try:
                self._worker(backend)
            finally:
                turn.release()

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
        if home in self._workers and self._workers[home].growth > _GROWTH_LIMITS.get(home, _GROWTH_LIMIT):
            self.discard(home)
        if home not in self._workers:
            self._workers[home] = Worker(home, self._cache, self.flags)
        return self._workers[home]

    def _collect(
        self, backend: str, task: str, arguments: tuple[Any, ...], samples: Sequence[Sample]
    ) -> tuple[Any, dict[str, Any]]:
        """The task's header and its item for each sample. A Failure stands for one that was lost."""
        pending = sorted(samples, key=lambda sample: sample.must_raise)
        header, items = None, {}
        lives = dict(_DEATHS_PER_GRAPH)
        while header is None or pending:
            # A sample that may corrupt the heap goes last in its batch.
            batch = pending[: next((n + 1 for n, s in enumerate(pending) if s.must_raise), len(pending))]
            used, started = self._worker(backend).tasks_done > 0, False
            try:
                for item in self.ask(backend, f"{_TASKS}:{task}", *arguments, batch):
                    if started:
                        items[pending.pop(0).name] = item
                    else:
                        header, started = item, True
            except WorkerLost as lost:
                if used:
                    continue  # an earlier graph may be to blame: only the loss of a new worker counts
                if not started:
                    return lost.failure, {}
                if pending:
                    items[pending.pop(0).name] = lost.failure
                lives[lost.failure.kind] -= 1
                if not lives[lost.failure.kind]:
                    kind = lost.failure.kind
                    reason = f"not run after {_DEATHS_PER_GRAPH[kind]} samples ended in a {kind}"
                    return header, items | {sample.name: Failure("skipped", reason) for sample in pending}
                continue
            assert header is not None
            if header.failure:
                return header, {}
            if batch and isinstance(last := items[batch[-1].name], Outcome) and last.taints_worker:
                self.discard(backend)
        return header, items


def _home(backend: str) -> str:
    """PyTensor's own linkers and the referee share a process; each import costs seconds."""
    return REFERENCE if is_native(backend) else backend
