"""Judges graphs that are already in hand, with the backends side by side."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from conformance._execution.executor import Executor
from conformance._pipeline import Trial
from conformance._reports.results import Row
from conformance._sources.graph import Graph


def replay(
    graphs: Sequence[Graph],
    backends: Sequence[str],
    executor: Executor,
    workers: int,
    imitations: Callable[[Row], Sequence[str]] = lambda _: (),
) -> Iterator[Row]:
    trials = [Trial(graph, executor, imitations=imitations) for graph in graphs]
    with ThreadPoolExecutor(workers) as pool:
        # Backend by backend within a graph, so that neighbouring tasks need different worker processes.
        futures = [pool.submit(trial.row, backend) for trial in trials for backend in backends]
        try:
            for future in as_completed(futures):
                yield future.result()
        except BaseException:
            pool.shutdown(wait=False, cancel_futures=True)
            executor.close()
            raise
