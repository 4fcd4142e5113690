"""`run` and `list`."""

from argparse import Namespace
from collections.abc import Collection, Sequence
from contextlib import closing

from conformance import _environment
from conformance._cache import fingerprint
from conformance._cache.store import digest
from conformance._cli.common import conclude, reduce_divergences, settings_from
from conformance._errors import UsageError
from conformance._ledger.matching import Ledger
from conformance._pytest.driver import run_pytest
from conformance._pytest.recording import Recording
from conformance._pytest.state import Plan
from conformance._recorder import Recorder
from conformance._reports import terminal
from conformance._reports.results import Row, Run, write_whole
from conformance._settings import Settings
from conformance._sources.catalog import CaseGraph, case_files, mistakes_in
from conformance._sources.selection import Selection, in_shard, select
from conformance._status import REFERENCE

# Below this many graphs a worker costs more to start than it saves.
_GRAPHS_PER_WORKER = 6


def list_graphs(options: Namespace) -> int:
    for graph in _select(options)[1]:
        print(graph.id)
    if mistakes := [mistake for file in case_files(options.paths) for mistake in mistakes_in(file)]:
        raise UsageError("; ".join(mistakes))
    return 0


def run(options: Namespace) -> int:
    selected, graphs = _select(options)
    with settings_from(options) as settings:
        about = Run(
            command=options.command_line,
            planned=len(graphs) * len(settings.backends),
            shard=options.shard,
            selection=digest(*(graph.id for graph in selected), *settings.backends)[:12],
            installed_ops=_installed_ops(options),
        )
        about.mistakes = [mistake for file in case_files(options.paths) for mistake in mistakes_in(file)]
        recorder = Recorder(settings, options.out, about)
        recorder.begin(_identity(graphs, settings), options.resume)
        if options.junitxml:
            write_whole(options.junitxml, b"")
        troubles = _execute(graphs, settings, recorder, options)
        complete = len(recorder.rows) == about.planned
        about.unchecked = _never_decided(recorder.rows.values())
        try:
            if complete and options.reduce:
                divergent = {row.case for row in recorder.rows.values() if row.diverges}
                with closing(settings.executor()) as executor:
                    built = {graph.id: graph.graph() for graph in graphs if graph.id in divergent}
                    reduce_divergences(recorder, executor, built, options.reduce_seconds)
        except KeyboardInterrupt:
            complete = False
        status = conclude(recorder, complete, options.junitxml)
    if troubles:
        raise UsageError(troubles[0])
    if not about.complete:
        terminal.say("Add --resume to the same command to finish it.")
    return status


def _select(options: Namespace) -> tuple[list[CaseGraph], list[CaseGraph]]:
    """The whole selection, and this shard of it."""
    _environment.require_pytensor()
    pinned = Ledger(_environment.current()).pins.subjects() if options.op and not options.paths else {}
    selected = select(Selection(options.paths, options.keyword, options.op, options.id, options.full, pinned))
    graphs = [graph for graph in selected if not options.shard or in_shard(graph.id, options.shard)]
    if not graphs:
        raise UsageError(f"this shard holds none of the {len(selected)} selected graphs: use fewer shards")
    return selected, graphs


def _never_decided(rows: Collection[Row]) -> list[str]:
    """A user's own graphs on which no backend got a verdict. The catalog's are held to the pins."""
    decided = {row.case for row in rows if row.decided}
    return [
        f"{row.case}: {row.message}"
        for row in rows
        if row.backend == REFERENCE
        and row.status == "inconclusive"
        and not (row.tier or row.mistake or row.case in decided)
    ]


def _installed_ops(options: Namespace) -> list[str]:
    """Only a run of everything can say that an Op has no case."""
    from conformance._sources.op_inventory import user_facing_ops

    narrowed = options.paths or options.keyword or options.op or options.id
    return user_facing_ops() if options.full and not narrowed else []


def _identity(graphs: Sequence[CaseGraph], settings: Settings) -> str:
    return digest(
        *(graph.id for graph in graphs),
        repr((settings.backends, settings.timeout, settings.environment())),
        fingerprint.of_files({graph.path for graph in graphs}),
        fingerprint.of_reference(),
        fingerprint.of_loose_modules(),
    )


def _execute(
    graphs: Sequence[CaseGraph], settings: Settings, recorder: Recorder, options: Namespace
) -> list[str]:
    pending = {
        graph.id: backends
        for graph in graphs
        if (backends := [name for name in settings.backends if (graph.id, name) not in recorder.rows])
    }
    if not pending:
        return []
    workers = options.workers or min(_environment.default_workers(), len(pending) // _GRAPHS_PER_WORKER)
    workers = min(workers, len(pending))
    extra = []
    if options.tx:
        extra += ["--dist=load", *(f"--tx={spec}" for spec in options.tx)]
    elif workers > 1:
        extra.append(f"-n{workers}")
    files = list(dict.fromkeys(graph.path for graph in graphs if graph.id in pending))
    terminal.status(f"Running {len(pending)} graphs on {', '.join(settings.backends)}")
    with terminal.progress("rows", len(graphs) * len(settings.backends), len(recorder.rows)) as show:
        recording = Recording(recorder, lambda: show(len(recorder.rows)))
        run_pytest(Plan(settings, pending), files, recording, extra)
    return recording.troubles
