"""`coverage --lines`: the lines of each backend's dispatch that no graph of the catalog executes."""

from argparse import Namespace
from collections.abc import Sequence

from conformance._data.errors import UsageError, require_unix
from conformance._execution.cache.fingerprint import pytensor_folder
from conformance._history.changed.checkout import files_in
from conformance._history.changed.dispatch_lines import FileLines, lines_by_file, trace_dispatch
from conformance._history.changed.source import JIT_BACKENDS
from conformance._history.changed.tracer import Tracer
from conformance._reports import terminal
from conformance._runner import environment
from conformance._runner.settings import Settings
from conformance._sources.catalog.selection import Selection, select

_HEADERS = ("executed", "compiled", "not executed: raise", "other")


def line_coverage(options: Namespace) -> int:
    require_unix()
    if options.runs:
        raise UsageError("--lines traces the catalog itself, and reads no run")
    settings = Settings.here(options.lines)
    chosen = [backend for backend in settings.backends if backend in JIT_BACKENDS]
    if not chosen:
        raise UsageError(f"--lines needs one of {', '.join(JIT_BACKENDS)}, installed and chosen")
    from conformance._execution.graphs.ops import class_names

    graphs, files = select(Selection(full=True)), files_in(pytensor_folder())
    tracer, totals = Tracer(settings, environment.default_workers(), whole=False), []
    for backend in chosen:
        traces = trace_dispatch(graphs, backend, tracer, files)
        found = lines_by_file(backend, files, traces, class_names())
        rows = [[file.path.partition("/dispatch/")[2], *_counts([file])] for file in found]
        terminal.table([f"Statements in {backend}'s dispatch", *_HEADERS], rows)
        if places := [file.where for file in found if file.where]:
            terminal.say("\n  ".join(["No graph executes:", *places]))
        if lost := [name for name, trace in traces.by_graph.items() if trace is None]:
            terminal.say(f"Not counted, since they end the process: {', '.join(lost)}", "yellow")
        totals.append([backend, *_counts(found)])
    terminal.table(["Statements", *_HEADERS], totals)
    terminal.say(
        f"By {len(graphs):,} graphs. A compiled statement lies in a function that went to Numba or PyTorch, "
        "which do not tell if it ran."
    )
    return 0


def _counts(files: Sequence[FileLines]) -> list[str]:
    kinds = "executed", "compiled", "raising", "unexecuted"
    return [str(sum(getattr(file, kind) for file in files)) for kind in kinds]
