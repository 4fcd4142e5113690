"""What `run`, `check` and `fuzz` do before and after their graphs."""

import signal
import tempfile
from argparse import Namespace
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from conformance import _environment
from conformance._backends.registry import choose
from conformance._cache.store import default_location
from conformance._execution.executor import Executor
from conformance._locations import LEDGER
from conformance._recorder import Recorder
from conformance._reports import junit, terminal
from conformance._reports.explanation import leading_finding
from conformance._reports.results import Finding, Row, write_whole
from conformance._settings import DEFAULT_TIMEOUT, Settings
from conformance._sources.graph import Graph

_SECONDS_PER_REDUCTION = 240.0


@contextmanager
def settings_from(options: Namespace) -> Iterator[Settings]:
    _environment.require_pytensor()
    _environment.require_compiler()
    with ExitStack() as stack:
        cache = str(default_location())
        if options.no_cache:
            # The workers of this one run still share what they compile.
            cache = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        settings = Settings(
            backends=choose(options.backend),
            cache=cache,
            timeout=options.timeout or DEFAULT_TIMEOUT,
            known=[str(path.absolute()) for path in options.known],
            shipped_ledger=not options.no_known,
        )
        yield settings
        settings.store().prune()


def match_by_parts(
    recorder: Recorder, executor: Executor, graphs: Mapping[str, Graph], options: Namespace
) -> None:
    """Shrinks the graphs in which a known cause may lie, so that the ledger can tell. Never optional."""
    from conformance._reduce.reduction import Reducer

    assert recorder.out is not None
    ledger, seconds = recorder.ledger, options.reduce_seconds or _SECONDS_PER_REDUCTION
    reducer = Reducer(executor, recorder.out if options.reduce else None, seconds)
    for row in (row for row in recorder.rows.values() if row.case in graphs):
        tried: list[Finding] = []
        while (lead := leading_finding(row)) and not lead.known and lead not in tried:
            if ledger.may_know_once_reduced(row, lead):
                terminal.status(f"Looking for a known cause in {row.case} on {row.backend}")
                reducer.reduce(graphs[row.case], row)
                ledger.annotate(row)
            tried.append(lead)


def reduce_divergences(
    recorder: Recorder, executor: Executor, graphs: Mapping[str, Graph], seconds: float | None
) -> None:
    """Changes no verdict. The rows are saved first, since this can take long."""
    from conformance._reduce.reduction import Reducer

    assert recorder.out is not None
    divergent = [row for row in recorder.rows.values() if row.case in graphs and row.diverges]
    rows = [row for row in divergent if not (row.reproducer or _lend_reproducer(row, recorder.out))]
    recorder.save(complete=False)
    reducer = Reducer(
        executor, recorder.out, seconds or _SECONDS_PER_REDUCTION, lambda step: terminal.status(f"  {step}")
    )
    for n, row in enumerate(rows, start=1):
        terminal.status(f"Reducing {n}/{len(rows)}: {row.case} on {row.backend}")
        reducer.reduce(graphs[row.case], row)


def _lend_reproducer(row: Row, out: Path) -> bool:
    """The catalog shows each known cause in many rows, and the ledger already has its script."""
    script = LEDGER / "reproducers" / f"{row.findings[0].known}.py"
    if row.unscripted or not row.known or not script.is_file():
        return False
    row.reproducer, row.reproducer_source = f"reproducers/{script.name}", script.read_text(encoding="utf-8")
    write_whole(out / row.reproducer, script.read_bytes())
    return True


def conclude(recorder: Recorder, complete: bool, junit_file: Path | None = None) -> int:
    # A second Ctrl-C must not cost the results.
    previous = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        results = recorder.save(complete)
        if junit_file:
            write_whole(junit_file, junit.document(results))
    finally:
        recorder.close()
        signal.signal(signal.SIGINT, previous)
    terminal.summary(results)
    assert recorder.out is not None
    terminal.say(f"Report: {recorder.out / 'index.html'}")
    return results.exit_status
