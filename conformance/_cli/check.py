"""`check`: record a program's functions, then replay them under every backend."""

import pickle
import shlex
from argparse import Namespace
from collections.abc import Collection, Sequence
from pathlib import Path

from msgspec.structs import replace

from conformance._cache.store import digest
from conformance._cli.session import Session, session
from conformance._execution.programs import Watched, watch
from conformance._model.errors import UsageError
from conformance._model.files import write_whole
from conformance._model.results import Row
from conformance._reports import terminal
from conformance._runner import environment
from conformance._runner.backlog import Backlog

# A program may well spend minutes on its data, unless the user has set a timeout.
_PATIENCE, _LEAST_PATIENCE = 600.0, 20.0
_UNSEEN = (
    "Capture sees calls of compiled PyTensor functions in the program's own process; not those in child "
    "processes, nor graphs handed straight to JAX or to a sampler such as nutpie."
)


def check(options: Namespace) -> int:
    target = _target(options)
    source = digest(target, *options.arguments, Path(target).read_bytes() if options.script else b"")
    with session(options) as current:
        return current.carry_out(source, lambda: _check(current, target, options))


def _target(options: Namespace) -> str:
    if bool(options.script) == bool(options.module):
        raise UsageError("check takes either a script or -m MODULE; the program's own arguments go after --")
    if options.script and not Path(options.script).is_file():
        raise UsageError(f"{options.script}: no such file")
    return options.script or options.module


def _check(current: Session, target: str, options: Namespace) -> None:
    recorder, backends = current.recorder, current.settings.backends
    watched = _watched(current, target, options)
    recorder.environment = replace(
        recorder.environment, settings=recorder.environment.settings | watched.settings
    )
    ending = [f"the rest of {target}, which {watched.problem}. See {options.out / 'script.log'}."]
    recorder.describe(
        notes=[
            *watched.gaps,
            *(f"{name} was not checked: {why}." for name, why in watched.unchecked.items()),
        ],
        unchecked=ending if watched.problem else [],
        planned=(watched.graphs + len(watched.unchecked)) * len(backends),
    )
    for name, reason in watched.unchecked.items():
        for backend in backends:
            recorder.add(Row(name, backend, "inconclusive", message=reason))
    backlog = Backlog(recorder.spool, backends, recorder.rows)
    terminal.status(f"Replaying {len(backlog)} functions on {', '.join(backends)}")
    # With one worker, each backend meets the functions in one process and in order, as in the program.
    threads = min(options.workers or environment.default_workers(), len(backends))
    current.drain(backlog, min((options.workers or 1) // threads, len(backlog)), threads)
    recorder.describe(
        unchecked=[*recorder.run.unchecked, *_silent_backends(options.backend, recorder.rows.values())]
    )


def _watched(current: Session, target: str, options: Namespace) -> Watched:
    """Runs the program, unless an interrupted check has got past that."""
    spool, log = current.recorder.spool, options.out / "script.log"
    if (kept := spool.folder / "program").exists():
        return pickle.loads(kept.read_bytes())
    spool.clear()
    terminal.status(f"Running {target} on the reference")
    patience = max(options.timeout, _LEAST_PATIENCE) if options.timeout else _PATIENCE
    program = ["-m", options.module] if options.module else [options.script]
    arguments = ["--", *options.arguments] if options.arguments else []
    rerun = shlex.join(["pytensor-conformance", "check", *program, *arguments])
    watched = watch(
        target, options.arguments, bool(options.module), current.settings.cache, patience, spool, rerun
    )
    write_whole(log, watched.output.encode())
    if not (watched.graphs or watched.unchecked):
        ending = f"it {watched.problem} (see {log})" if watched.problem else _UNSEEN
        raise UsageError(f"{target} called no PyTensor function, so nothing was checked: {ending}")
    write_whole(kept, pickle.dumps(watched))
    return watched


def _silent_backends(named: Sequence[str], rows: Collection[Row]) -> list[str]:
    own = {backend: [row for row in rows if row.backend == backend] for backend in named}
    return [
        f"{backend} compared nothing: {found[0].message}"
        for backend, found in own.items()
        if found and not any(row.decided for row in found)
    ]
