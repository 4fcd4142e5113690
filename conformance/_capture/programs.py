"""Runs a whole Python program in a process of its own, and spools the graphs that it called."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from conformance._cache.fingerprint import imported_pytensor
from conformance._capture.assembly import Captured, Replay, assemble
from conformance._capture.records import Activity, Doing, Record
from conformance._capture.suites import TEST_VARIABLE
from conformance._execution.process import Worker, WorkerLost
from conformance._model.graph import Graph
from conformance._processes.spool import Spool


def watch(
    target: str,
    arguments: Sequence[str],
    is_module: bool,
    cache: Path,
    patience: float,
    spool: Spool[Graph],
    replay: Replay | None = None,
) -> Captured:
    """`patience` is how long the program may go without finishing a compile or a call, outside a sampler."""
    records = Spool[Record](spool.folder / "records")
    activity, death = Activity(records.folder / "activity"), None
    # This process may itself run in a test, which is none of the program's.
    worker = Worker(
        "script", cache, None, imported_pytensor(), "conformance._capture.host", {TEST_VARIABLE: ""}
    )
    worker.timeout_is_suspended = lambda: activity.read()[0] == Doing.SAMPLING
    try:
        (problem,) = worker.stream(
            "module" if is_module else "script", (target, arguments, records), patience
        )
    except WorkerLost as lost:
        death = lost.failure
        problem = f"{'was stopped' if death.kind == 'timeout' else 'died'}: {death.message}"
    finally:
        output = worker.output()
        worker.stop()
    captured = assemble(list(records), spool, replay or Replay(), death, activity.read())
    records.clear()
    return replace(captured, problem=problem, output=output)
