"""`check`: record a program's functions, then replay them under every backend."""

import shlex
from argparse import Namespace
from collections.abc import Collection, Sequence
from contextlib import closing
from pathlib import Path

from conformance import _environment
from conformance._cli.common import conclude, match_by_parts, reduce_divergences, settings_from
from conformance._errors import UsageError
from conformance._execution.programs import Watched, watch
from conformance._recorder import Recorder
from conformance._replay import replay
from conformance._reports import terminal
from conformance._reports.results import Row, Run, write_whole
from conformance._settings import Settings
from conformance._sources.graph import Graph

# A program may well spend minutes on its data, unless the user has set a timeout.
_PATIENCE, _LEAST_PATIENCE = 600.0, 20.0
_UNSEEN = (
    "Capture sees calls of compiled PyTensor functions in the program's own process; not those in child "
    "processes, nor graphs handed straight to JAX or to a sampler such as nutpie."
)


def check(options: Namespace) -> int:
    target = _target(options)
    with settings_from(options) as settings:
        recorder = Recorder(settings, options.out, Run(command=options.command_line))
        recorder.begin()
        try:
            terminal.status(f"Running {target} on the reference")
            patience = max(options.timeout, _LEAST_PATIENCE) if options.timeout else _PATIENCE
            watched = watch(target, options.arguments, bool(options.module), Path(settings.cache), patience)
            log = options.out / "script.log"
            write_whole(log, watched.output.encode())
            if not watched.functions or not (watched.samples or _uncheckable(watched)):
                ending = f"it {watched.problem} (see {log})" if watched.problem else _UNSEEN
                raise UsageError(f"{target} called no PyTensor function, so nothing was checked: {ending}")
            recorder.run.notes += watched.gaps
            if watched.problem:
                recorder.run.unchecked.append(f"the rest of {target}, which {watched.problem}. See {log}.")
            _replay(watched, settings, recorder, options)
            recorder.run.unchecked += _silent_backends(options.backend, recorder.rows.values())
        except KeyboardInterrupt:
            return conclude(recorder, complete=False)
        return conclude(recorder, complete=True)


def _target(options: Namespace) -> str:
    if bool(options.script) == bool(options.module):
        raise UsageError("check takes either a script or -m MODULE; the program's own arguments go after --")
    if options.script and not Path(options.script).is_file():
        raise UsageError(f"{options.script}: no such file")
    return options.script or options.module


def _silent_backends(named: Sequence[str], rows: Collection[Row]) -> list[str]:
    own = {backend: [row for row in rows if row.backend == backend] for backend in named}
    return [
        f"{backend} compared nothing: {found[0].message}"
        for backend, found in own.items()
        if found and not any(row.decided for row in found)
    ]


def _uncheckable(watched: Watched) -> dict[str, str]:
    return {
        function.name: function.recipe for function in watched.functions if isinstance(function.recipe, str)
    }


def _replay(watched: Watched, settings: Settings, recorder: Recorder, options: Namespace) -> None:
    for name, reason in _uncheckable(watched).items():
        recorder.run.notes.append(f"{name} was not checked: {reason}.")
        for backend in settings.backends:
            recorder.add(Row(name, backend, "inconclusive", message=reason))
    program = ["-m", options.module] if options.module else [options.script]
    rerun = shlex.join(
        [
            "pytensor-conformance",
            "check",
            *program,
            *(["--", *options.arguments] if options.arguments else []),
        ]
    )
    functions = [function for function in watched.functions if function.name in watched.samples]
    recorder.run.planned = len(recorder.rows) + len(functions) * len(settings.backends)
    calls = sum(map(len, watched.samples.values()))
    terminal.status(
        f"Replaying {len(functions)} functions with {calls} samples on {', '.join(settings.backends)}"
    )
    # JAX reads floatX once, on import, so each setting needs workers of its own.
    for flags in {repr(function.settings): function.settings for function in functions}.values():
        recorder.settings_seen |= flags
        graphs = {
            function.name: Graph(
                function.name, function.recipe, tuple(watched.samples[function.name]), rerun, unscripted=True
            )
            for function in functions
            if function.settings == flags
        }
        workers = options.workers or _environment.default_workers()
        with closing(settings.executor(flags)) as executor:
            with terminal.progress("rows", recorder.run.planned, len(recorder.rows)) as show:
                for row in replay(
                    list(graphs.values()), settings.backends, executor, workers, recorder.ledger.imitations
                ):
                    recorder.add(row)
                    show(len(recorder.rows))
            match_by_parts(recorder, executor, graphs, options)
            if options.reduce:
                reduce_divergences(recorder, executor, graphs, options.reduce_seconds)
