"""Runs a whole Python program in a process of its own, and gathers its graphs and their rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from conformance._data.observation import Failure
from conformance._data.row import Row
from conformance._execution.cache.fingerprint import imported_pytensor
from conformance._execution.process import Worker, WorkerLost
from conformance._execution.processes.spool import Spool
from conformance._sources.capture.assembly import Captured, Replay, assemble
from conformance._sources.capture.calls import Calls
from conformance._sources.capture.records import (
    Activity,
    Doing,
    Ended,
    Gap,
    Instructions,
    JudgeStarted,
    Occasion,
    Record,
)
from conformance._sources.capture.suites import TEST_VARIABLE

_MOST_RUNS = 4


@dataclass(frozen=True)
class Launch:
    target: str
    arguments: Sequence[str]
    is_module: bool
    cache: Path
    # How long it may go without finishing a compile or a call, outside a sampler.
    patience: float


def watch(
    launch: Launch,
    instructions: Instructions,
    folder: Path,
    replay: Replay,
    on_judging: Callable[[str], None] = lambda _: None,
    on_rows: Callable[[Occasion, list[Row]], None] = lambda *_: None,
    on_restart: Callable[[str], None] = lambda _: None,
) -> Captured:
    """A judge that kills the process takes the rest of the program with it. That is run again without it."""
    spool, crashes = Spool[Record](folder / "records"), list[Gap]()
    activity = Activity(spool.folder / "activity")
    while True:
        spool.clear()
        death, output = _run(launch, instructions, spool, activity, on_judging, on_rows)
        records, (doing, key) = list(spool), activity.read()
        started = (record for record in records if isinstance(record, JudgeStarted) and record.token == key)
        if not (death and doing == Doing.JUDGING and (judge := next(started, None))):
            break
        crashes.append(Gap(f"{judge.name}, where a judge ended the process: {death.message}", fatal=True))
        if not judge.is_needed or len(crashes) == _MOST_RUNS:
            break
        on_restart(judge.name)
        instructions = replace(instructions, skipped=instructions.skipped | {judge.name})
    captured = assemble(records, Calls(spool.folder), replay, death, (doing, key))
    spool.clear()
    if ended := next((record for record in records if isinstance(record, Ended)), None):
        problem = ended.problem
    else:
        assert death is not None
        problem = f"{'was stopped' if death.kind == 'timeout' else 'died'}: {death.message}"
    return replace(captured, problem=problem, output=output, gaps=[*captured.gaps, *crashes])


def _run(
    launch: Launch,
    instructions: Instructions,
    spool: Spool[Record],
    activity: Activity,
    on_judging: Callable[[str], None],
    on_rows: Callable[[Occasion, list[Row]], None],
) -> tuple[Failure | None, str]:
    """How the process died, if it did, and what it printed."""
    # This process may itself run in a test, which is none of the program's.
    worker = Worker(
        "script",
        launch.cache,
        None,
        imported_pytensor(),
        "conformance._sources.capture.host",
        {TEST_VARIABLE: ""},
    )
    worker.timeout_is_suspended = lambda: activity.read()[0] == Doing.SAMPLING
    task = "module" if launch.is_module else "script"
    try:
        for news in worker.stream(
            task, (launch.target, launch.arguments, spool, instructions), launch.patience
        ):
            on_judging(news) if isinstance(news, str) else on_rows(*news)
        return None, worker.output()
    except WorkerLost as lost:
        return lost.failure, worker.output()
    finally:
        worker.stop()
