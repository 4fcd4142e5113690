"""`run` and `list`."""

import time
from argparse import Namespace
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import takewhile

from conformance._data.errors import UsageError
from conformance._data.graph import Graph
from conformance._data.row import Row
from conformance._data.status import is_uncompiled, reference_for
from conformance._data.wording import counted
from conformance._execution.adapters.registry import UNCOMPILED
from conformance._execution.cache import fingerprint
from conformance._execution.cache.store import digest
from conformance._fronts.cli.session import Session, session
from conformance._ledger.matching import Ledger
from conformance._reports import terminal
from conformance._runner import environment
from conformance._runner.backlog import Backlog
from conformance._sources.catalog.loading import CaseGraph, case_files, mistakes_in
from conformance._sources.catalog.selection import Selection, in_shard, most_telling_first, select

# Below this many graphs a worker costs more to start than it saves.
_GRAPHS_PER_WORKER = 6
# Of `--minutes`.
_SHARE_UNCOMPILED = 0.2


def list_graphs(options: Namespace) -> int:
    for graph in selected_graphs(options)[1]:
        print(graph.id)
    if found := mistakes(options):
        raise UsageError("; ".join(found))
    return 0


def run(options: Namespace, afterwards: Callable[[Session], None] = lambda _: None) -> int:
    deadline = options.minutes and time.monotonic() + 60 * options.minutes
    selected, graphs = selected_graphs(options, full=bool(deadline) or options.uncompiled)
    graphs = most_telling_first(graphs) if deadline else graphs
    with session(options) as current:
        backends = current.settings.backends
        graphs = [graph for graph in graphs if graph.is_meant_for(backends)]
        current.recorder.describe(
            planned=sum(graph.runs_on(backend) for graph in graphs for backend in backends),
            shard=options.shard,
            selection=digest(*(graph.id for graph in selected), *backends)[:12],
            installed_ops=_installed_ops(options),
            mistakes=mistakes(options),
        )
        source = digest(
            *(graph.id for graph in graphs), fingerprint.of_files({graph.path for graph in graphs})
        )

        def work() -> None:
            if deadline and graphs[0].content_key and not (options.backend or options.uncompiled):
                _run_for_a_time(current, graphs, options, deadline)
            else:
                run_graphs(current, (graph.graph() for graph in graphs), len(graphs), options, deadline)
            if deadline:
                _note_share(current, len(graphs), options.minutes)
            afterwards(current)

        return current.carry_out(source, work)


def _run_for_a_time(
    current: Session, graphs: Sequence[CaseGraph], options: Namespace, deadline: float
) -> None:
    """The last part of the time goes to the graphs that are left, uncompiled, since far more of them fit."""
    compiling_until = deadline - _SHARE_UNCOMPILED * 60 * options.minutes
    for backends, until in ((None, compiling_until), (UNCOMPILED, deadline), (None, deadline)):
        done = {case for case, backend in current.recorder.rows if backends or not is_uncompiled(backend)}
        left = [graph for graph in graphs if graph.id not in done]
        if left and (not done or time.monotonic() < until):
            run_graphs(
                current, (graph.graph() for graph in left), len(left), options, until, backends=backends
            )


def _note_share(current: Session, count: int, minutes: float) -> None:
    recorder, backends = current.recorder, current.settings.backends
    if (ran := len({case for case, backend in recorder.rows if backend in backends})) < count:
        share = f"In {minutes:g} minutes, {ran} of the {count} selected graphs ran, or {ran / count:.0%}."
        more = len({case for case, _ in recorder.rows}) - ran
        note = f"{share}{f' {more} more ran uncompiled.' * bool(more)} This run says nothing of the others."
        recorder.describe(notes=[*recorder.run.notes, note], planned=len(recorder.rows), installed_ops=[])
    elif recorder.run.planned != len(recorder.rows):
        recorder.describe(planned=len(recorder.rows))


def run_graphs(
    current: Session,
    graphs: Iterable[Graph],
    count: int,
    options: Namespace,
    deadline: float | None,
    show: Callable[[Row], None] | None = None,
    backends: Sequence[str] | None = None,
) -> None:
    """With a `deadline`, by `time.monotonic`, the graphs are made and given out one by one until then."""
    recorder, backends = current.recorder, backends or current.settings.backends
    recorder.spool.clear()
    if deadline:
        in_time = takewhile(lambda pair: not pair[0] or time.monotonic() < deadline, enumerate(graphs))
        backlog = Backlog(recorder.spool, backends, recorder.rows, lambda: next(in_time, (0, None))[1])
    else:
        for graph in graphs:
            recorder.spool.append(graph)
        backlog = Backlog(recorder.spool, backends, recorder.rows)
        count = len(backlog)
    terminal.status(f"Running {'up to ' * bool(deadline)}{counted(count, 'graph')} on {', '.join(backends)}")
    cores = options.workers or environment.default_workers()
    workers = max(1, min(cores, count if options.workers else count // _GRAPHS_PER_WORKER))
    current.drain(backlog, workers, threads=cores // workers, show=show)
    recorder.describe(unchecked=_never_decided(recorder.rows.values()))


def mistakes(options: Namespace) -> list[str]:
    return [mistake for file in case_files(options.paths) for mistake in mistakes_in(file)]


def selected_graphs(options: Namespace, full: bool = False) -> tuple[list[CaseGraph], list[CaseGraph]]:
    """The whole selection, and this shard of it."""
    environment.require_pytensor()
    pinned = Ledger(environment.current()).subjects if options.op and not options.paths else {}
    selected = select(
        Selection(
            options.paths,
            options.keyword,
            options.op,
            options.id,
            full or options.full,
            pinned,
            distributions=True,
        )
    )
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
        if row.backend == reference_for(row.backend)
        and row.status == "inconclusive"
        and not (row.tier or row.mistake or row.case in decided)
    ]


def _installed_ops(options: Namespace) -> list[str]:
    """Only a run of everything can say that an Op has no case."""
    from conformance._sources.catalog.op_inventory import user_facing_ops

    narrowed = options.paths or options.keyword or options.op or options.id or options.uncompiled
    return user_facing_ops() if options.full and not narrowed else []
