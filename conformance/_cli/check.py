"""`check`: record a program's functions, then replay them under every backend."""

import dataclasses
import pickle
import shlex
from argparse import Namespace
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from msgspec.structs import replace

from conformance._cache.store import digest
from conformance._capture import suites
from conformance._capture.assembly import Captured, Death, Replay
from conformance._capture.notebooks import cells_of
from conformance._capture.programs import watch
from conformance._capture.records import CapturedFunction, Gap
from conformance._cli.session import Session, session
from conformance._model.errors import UsageError
from conformance._model.files import write_whole
from conformance._model.finding import COMPILING, Finding
from conformance._model.graph import runs_on
from conformance._model.observation import Failure
from conformance._model.row import Row
from conformance._model.status import REFERENCE, Divergence
from conformance._model.wording import counted
from conformance._reports import terminal, trust
from conformance._runner import environment
from conformance._runner.backlog import Backlog
from conformance._targets.registry import registered

# A program may well spend minutes on its data, unless the user has set a timeout.
_PATIENCE, _LEAST_PATIENCE = 600.0, 20.0


def check(options: Namespace) -> int:
    target = _target(options)
    source = digest(
        target,
        *options.arguments,
        repr((options.edges, options.shard)),
        Path(target).read_bytes() if options.script else b"",
    )
    if options.own_backend and (options.backend or options.module == "pytest"):
        raise UsageError("--own-backend chooses a program's backends itself: give neither -b nor -m pytest")
    with session(options, backends=[REFERENCE] * options.own_backend) as current:
        return current.carry_out(source, lambda: _check(current, target, options))


def _target(options: Namespace) -> str:
    if bool(options.script) == bool(options.module):
        raise UsageError("check takes either a script or -m MODULE; the program's own arguments go after --")
    if options.shard and options.module != "pytest":
        raise UsageError("--shard divides a test suite, so it goes with -m pytest")
    if options.script and not Path(options.script).is_file():
        raise UsageError(f"{options.script}: no such file")
    if (options.script or "").endswith(".ipynb"):
        cells_of(Path(options.script))
        if not find_spec("IPython"):
            raise UsageError("a notebook needs IPython: install it beside PyTensor")
    return options.script or options.module


def _check(current: Session, target: str, options: Namespace) -> None:
    recorder, is_suite = current.recorder, options.module == "pytest"
    named = current.settings.backends if "all" in options.backend else options.backend
    recorder.describe(strict=options.strict, answers_for=None if is_suite else list(named))
    captured = _captured(current, target, options)
    # A program is always checked on the backends that it uses itself.
    own = [] if is_suite else captured.backends
    backends = list(
        dict.fromkeys([*current.settings.backends, *(name for name in own if name in registered())])
    )
    captured.gaps += [
        Gap(f"the linker {name}, which is not in PyTensor's registry.", True)
        for name in own
        if name not in backends
    ]
    recorder.environment = replace(
        recorder.environment, settings=recorder.environment.settings | captured.settings
    )
    for row in captured.rows:
        recorder.add(replace(recorder.ledger.annotate(row), rerun=_command(options, [])))
    for name, function in captured.without_graph.items():
        for row in _rows_without_graph(name, function, backends):
            recorder.add(recorder.ledger.annotate(row))
    backlog = Backlog(recorder.spool, backends, recorder.rows)
    gaps = [dataclasses.replace(gap, fatal=gap.fatal or options.strict) for gap in captured.gaps]
    if captured.problem:
        gaps.append(
            Gap(f"the rest of {target}, which {captured.problem}. See {options.out / 'script.log'}.", True)
        )
    recorder.describe(
        notes=[gap.message for gap in gaps if not gap.fatal],
        unchecked=[gap.message for gap in gaps if gap.fatal],
        planned=len(recorder.rows) + backlog.rows,
    )
    dropped = f" ({captured.duplicates} duplicates add only their inputs)" * bool(captured.duplicates)
    where = ", ".join(map(trust.spoken, backends) if captured.rows else backends)
    terminal.status(f"Replaying {counted(len(backlog), 'function')} on {where}{dropped}")
    # With one worker, each backend meets the functions in one process and in order, as in the program.
    threads = min(options.workers or environment.default_workers(), len(backends))
    current.drain(backlog, min((options.workers or 1) // threads, len(backlog)), threads)
    if death := captured.death:
        replayed = recorder.rows.get((death.function, death.backend))
        # The replay's own finding says more, and can be reduced.
        if not (replayed and replayed.diverges):
            recorder.rows[death.function, death.backend] = _row_of(death)
    recorder.describe(unchecked=[*recorder.run.unchecked, *_without_verdict(options, recorder.rows.values())])


def _rows_without_graph(name: str, function: CapturedFunction, backends: Sequence[str]) -> Iterator[Row]:
    """Of what the program could not build, or what could not be recorded."""
    failure = function.recipe if isinstance(function.recipe, Failure) else None
    message = failure.message if failure else function.recipe
    for backend in (name for name in backends if runs_on(name, function.only_on, None)):
        yield Row(
            name,
            backend,
            "error" if failure else "inconclusive",
            message=message,
            findings=[Finding(COMPILING, "error", message, exception=failure.exception)] if failure else [],
            matched_by_signature=True,
            roles=list(function.roles),
            in_use=backend == function.backend,
            for_all_backends=function.only_on == (),
            line=function.line,
            purpose=function.purpose,
        )


def _row_of(death: Death) -> Row:
    status: Divergence = "timeout" if death.failure.kind == "timeout" else "crash"
    message = death.failure.message
    return Row(
        death.function,
        death.backend,
        status,
        message=message,
        findings=[Finding("program", status, message)],
        in_use=True,
    )


def _captured(current: Session, target: str, options: Namespace) -> Captured:
    """Runs the program, unless an interrupted check has got past that."""
    spool, log = current.recorder.spool, options.out / "script.log"
    if (kept := spool.folder / "program").exists():
        captured = pickle.loads(kept.read_bytes())
        current.recorder.describe(program_failure=captured.problem)
        return captured
    spool.clear()
    terminal.status(f"Running {target}")
    patience = max(options.timeout, _LEAST_PATIENCE) if options.timeout else _PATIENCE
    arguments = [*suites.sharding(options.shard), *options.arguments]
    replay = Replay(partial(_command, options), options.edges)
    captured = watch(target, arguments, bool(options.module), current.settings.cache, patience, spool, replay)
    write_whole(log, captured.output.encode())
    current.recorder.describe(program_failure=captured.problem)
    if not (captured.graphs or captured.without_graph or captured.death):
        current.recorder.save(complete=False)  # for `compare`, to which this may be a regression
        ending = f": it {captured.problem}" if captured.problem else ""
        raise UsageError(f"{target} called no PyTensor function, so nothing was checked{ending} (see {log})")
    write_whole(kept, pickle.dumps(captured))
    return captured


def _command(options: Namespace, tests: list[str]) -> str:
    program = ["-m", options.module] if options.module else [options.script]
    flags = [*["--strict"] * options.strict, *["--edges"] * options.edges]
    arguments = [
        *options.arguments,
        *(suites.selecting(tests) if tests and options.module == "pytest" else []),
    ]
    return shlex.join(
        ["pytensor-conformance", "check", *program, *flags, *["--"] * bool(arguments), *arguments]
    )


def _without_verdict(options: Namespace, rows: Collection[Row]) -> list[str]:
    """The named backends that compared nothing, and the rows that a pass cannot do without."""
    gaps, settled = [], trust.convicted_lines(rows)
    for backend in options.backend:
        own = [row for row in rows if row.backend == backend and not row.judged]
        if backend != "all" and not any(row.decided or row.line in settled for row in own):
            gaps.append(
                f"{backend} compared nothing: {own[0].message if own else 'no function is meant for it'}"
            )
    for row in (row for row in rows if row.line not in settled):
        wanted = row.concerns(options.backend)
        if any(row.roles):
            gaps += trust.unverified(row) if wanted or (options.strict and row.status != "not_run") else []
        elif row.judged:
            gaps += [f"{row.case}: {reason}" for reason in list(row.undecided.values())[:1]]
        elif options.strict and (row.open_samples or (row.status == "unsupported" and wanted)):
            reason = next(iter(row.open_samples.values()), row.message or "").partition("\n")[0]
            # The reference cannot be judged where the referee has no answer, though the others can.
            gaps += [f"{row.case} on {row.backend}: {reason}"] * (wanted or row.backend != REFERENCE)
    return gaps
