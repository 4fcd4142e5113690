"""`check`: judge what a program's functions return, then replay them under the other backends."""

import dataclasses
import shlex
from argparse import Namespace
from collections.abc import Iterator, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from msgspec.structs import replace

from conformance._data.errors import UsageError
from conformance._data.files import write_report
from conformance._data.finding import COMPILING, Finding
from conformance._data.graph import Graph
from conformance._data.observation import Failure
from conformance._data.row import Row
from conformance._data.standing import Standing, spoken
from conformance._data.status import REFERENCE, Divergence
from conformance._data.wording import counted
from conformance._execution.adapters.registry import STANDARD, registered, why_absent
from conformance._fronts.cli.session import Session, session
from conformance._fronts.examination.recorder import Recorder
from conformance._judging.own_trial import own_backend_of
from conformance._judging.verdict.row import bare_row
from conformance._pymc.answer import verdicts_of
from conformance._pymc.blames import in_the_authors_words, without_echoes
from conformance._reports import terminal
from conformance._runner import environment
from conformance._runner.backlog import Backlog
from conformance._sources.capture import suites
from conformance._sources.capture.assembly import Captured, Death, Replay
from conformance._sources.capture.notebooks import cells_of
from conformance._sources.capture.programs import Launch, watch
from conformance._sources.capture.records import Gap, Instructions, Occasion

# A program may well spend minutes on its data, unless the user has set a timeout.
_PATIENCE, _LEAST_PATIENCE = 600.0, 20.0
# By name, since the program must be the first to import PyTensor.
_PLUGIN = "conformance._pymc.watching.plugin:PyMC"
_IN_A_WORD = {
    Standing.WRONG: "WRONG",
    Standing.FAILS: "not computed",
    Standing.UNVERIFIED: "not verified",
    Standing.COMPUTED: "computed correctly",
    Standing.TRUSTED: "confirmed",
}


def check(options: Namespace) -> int:
    target = _target(options)
    if options.own_backend and (options.backend or options.module == "pytest"):
        raise UsageError("--own-backend chooses a program's backends itself: give neither -b nor -m pytest")
    with session(options, of_program=True) as current:
        if options.resume:
            terminal.status("The program's data may have changed, so it is run again.")
        return current.carry_out(
            None, lambda: _check(current, target, options), lambda: _sum_up(current.recorder, options)
        )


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
    named = [name for name in options.backend if name != "all"]
    answers_for = current.settings.backends if "all" in options.backend else named
    recorder.describe(
        strict=options.strict, answers_for=None if is_suite else list(answers_for), asked_for=named
    )
    if options.own_backend or named:
        recorder.describe(absent=[])
    captured = _captured(current, target, options)
    # A program is always checked on the backends that it uses itself.
    chosen = [] if options.own_backend else current.settings.backends
    backends = list(dict.fromkeys([REFERENCE, *chosen, *([] if is_suite else captured.backends)]))
    recorder.environment = replace(
        recorder.environment, settings=recorder.environment.settings | captured.settings
    )
    for row in captured.rows:
        recorder.add(replace(recorder.ledger.annotate(row), rerun=_command(options, [])))
    for graph in captured.without_recipe:
        for row in _rows_without_recipe(graph, [own_backend_of(graph)] if options.own_backend else backends):
            recorder.add(recorder.ledger.annotate(row))
    _describe_gaps(recorder, captured, target, options)
    _examine(current, captured, backends, options)
    if death := captured.death:
        replayed = recorder.rows.get((death.function, death.backend))
        # The replay's own finding says more, and can be reduced.
        if not (replayed and replayed.diverges):
            recorder.rows[death.function, death.backend] = _row_of(death)


def _captured(current: Session, target: str, options: Namespace) -> Captured:
    recorder, log, is_suite = current.recorder, options.out / "script.log", options.module == "pytest"
    terminal.status(f"Running {target}")
    launch = Launch(
        target,
        [*suites.sharding(options.shard), *options.arguments],
        bool(options.module),
        current.settings.cache,
        max(options.timeout, _LEAST_PATIENCE) if options.timeout else _PATIENCE,
    )
    imitations = {name: recorder.ledger.imitations_on(name) for name in STANDARD}
    captured = watch(
        launch,
        Instructions(_PLUGIN, not is_suite, imitations),
        recorder.spool.folder,
        Replay(partial(_command, options), options.edges, has_own_backends=not is_suite),
        on_judging=terminal.at_work("Judging"),
        on_rows=_tell_verdicts,
        on_restart=lambda name: terminal.status(
            f"A judge of {name} crashed. Running {target} again without it."
        ),
    )
    write_report(log, captured.output.encode())
    recorder.describe(program_failure=captured.problem)
    if not (captured.graphs or captured.without_recipe or captured.death or captured.rows):
        recorder.save(complete=False)  # for `compare`, to which this may be a regression
        ending = f": it {captured.problem}" if captured.problem else ""
        raise UsageError(f"{target} called no PyTensor function, so nothing was checked{ending} (see {log})")
    return captured


def _tell_verdicts(occasion: Occasion, rows: list[Row]) -> None:
    """Of one fit. The answer at the end is of all that a line did."""
    which = f"{'fit' if occasion.is_search else 'run'} {occasion.number}"
    for verdict in verdicts_of(rows):
        terminal.status(f"{verdict.line}, {which}: {verdict.subject} {_IN_A_WORD[verdict.standing]}")


def _describe_gaps(recorder: Recorder, captured: Captured, target: str, options: Namespace) -> None:
    gaps = [dataclasses.replace(gap, fatal=gap.fatal or options.strict) for gap in captured.gaps]
    if captured.problem:
        gaps.append(
            Gap(f"the rest of {target}, which {captured.problem}. See {options.out / 'script.log'}.", True)
        )
    if why_absent(REFERENCE):
        gaps.append(Gap("C was not run: there is no C++ compiler."))
    recorder.describe(
        notes=[gap.message for gap in gaps if not gap.fatal],
        unchecked=[gap.message for gap in gaps if gap.fatal],
    )


def _examine(current: Session, captured: Captured, backends: list[str], options: Namespace) -> None:
    """Workers get what the program's process has left: other backends, and faults to explain."""
    recorder = current.recorder
    for graph in captured.graphs:
        is_judged = {
            sample.name for sample in graph.samples
        } <= graph.judged_samples and not graph.wants_edges
        for row in (row for row in graph.judged_rows if is_judged and not row.diverges):
            recorder.add(recorder.ledger.annotate(row))
        own = own_backend_of(graph)
        if not options.own_backend:
            recorder.spool.append(_on_backends_that_can_run(graph, backends))
        elif graph.compiled and (graph.id, own) not in recorder.rows:
            recorder.spool.append(graph)
    backlog = Backlog(recorder.spool, backends, recorder.rows)
    recorder.describe(planned=len(recorder.rows) + backlog.rows)
    if not backlog:
        return
    if options.own_backend:
        terminal.status(f"Looking further into {counted(len(backlog), 'graph')}")
    else:
        dropped = f" ({captured.duplicates} duplicates add only their inputs)" if captured.duplicates else ""
        running = [name for name in backends if not why_absent(name)]
        where = ", ".join(map(spoken, running) if captured.rows else running)
        terminal.status(f"Replaying {counted(len(backlog), 'function')} on {where}{dropped}")
    variables = tuple(row for row in captured.rows if row.judged)
    current.plan = dataclasses.replace(
        current.plan, variables=variables, own_backends_only=options.own_backend
    )
    # With one worker, each backend meets the functions in one process and in order, as in the program.
    threads = min(options.workers or environment.default_workers(), len(backends))
    current.drain(backlog, min((options.workers or 1) // threads, len(backlog)), threads)


def _on_backends_that_can_run(graph: Graph, backends: Sequence[str]) -> Graph:
    """A linker that PyTensor's registry lacks exists only in the program, and runs only its own graphs."""
    usable = [name for name in backends if name in registered() or name == graph.own_backend]
    return (
        graph
        if graph.only_on is not None or usable == backends
        else dataclasses.replace(graph, only_on=tuple(usable))
    )


def _sum_up(recorder: Recorder, options: Namespace) -> None:
    """A row for all backends has the reference's name, unless C was not among them."""
    rows = in_the_authors_words(without_echoes(recorder.rows.values()))
    if options.own_backend or why_absent(REFERENCE):
        own = {row.line: row.backend for row in reversed(rows) if row.in_use}
        first = next(reversed(own.values()), "py")
        rows = [
            replace(row, backend=own.get(row.line, first)) if row.for_all_backends else row for row in rows
        ]
    recorder.rows = {(row.case, row.backend): row for row in rows}


def _rows_without_recipe(graph: Graph, backends: Sequence[str]) -> Iterator[Row]:
    """Of what the program could not build, or what no worker can."""
    failure = graph.recipe if isinstance(graph.recipe, Failure) else None
    message, judged = (
        failure.message if failure else str(graph.recipe),
        {row.backend: row for row in graph.judged_rows},
    )
    for backend in filter(graph.runs_on, backends):
        findings = [Finding(COMPILING, "error", message, exception=failure.exception)] if failure else []
        yield judged.get(backend) or bare_row(
            graph, backend, "error" if failure else "inconclusive", message, findings=findings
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
