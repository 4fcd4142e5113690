"""`fuzz --rewrite`: variations of the graphs that fire a rewrite."""

import secrets
import time
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path

from conformance._data.errors import UsageError
from conformance._data.graph import Graph
from conformance._data.opinion import Judge
from conformance._data.results import Search, Varied
from conformance._data.row import Row
from conformance._data.status import compiled, is_uncompiled
from conformance._data.wording import counted
from conformance._fronts.cli.session import Session, session
from conformance._reports import terminal
from conformance._reports.varied import why_untested
from conformance._runner import environment
from conformance._runner.backlog import Backlog

ALL = "all"
# Of the search, by whether it is for all rewrites. Reducing what it finds comes on top.
_DEFAULT_MINUTES = {False: 0.5, True: 20.0}
_SECONDS_PER_REDUCTION = 8.0
# With this many new causes in one rewrite, its other findings are not examined. When it is late, with one.
_ENOUGH_CAUSES = 5
# In lengths of the search, from its start.
_LATE = 1.35


def fuzz_rewrites(options: Namespace) -> int:
    environment.require_pytensor()
    from conformance._sources.rewrites.inventory import registered

    if options.id or options.resume:
        raise UsageError("--rewrite has no --id or --resume: a finding's reproducer runs it again")
    if missing := [path for path in options.tests if not Path(str(path).partition("::")[0]).exists()]:
        raise UsageError(f"--tests {missing[0]} does not exist")
    in_python = [name for name, rewrite in registered().items() if not rewrite.is_only_compiled]
    names = in_python if ALL in options.rewrite else [*map(_known, dict.fromkeys(options.rewrite))]
    named = list(options.backend)
    options.backend = [*dict.fromkeys(registered()[name].backend for name in names), *named]
    with session(options, _SECONDS_PER_REDUCTION, group=True) as current:
        return current.carry_out(None, lambda: _search(current, names, bool(named), options))


def _known(name: str) -> str:
    from conformance._sources.rewrites.inventory import registered

    if name not in registered():
        close = get_close_matches(name, registered(), n=3)
        hint = f"try {', '.join(close)}" if close else "`coverage --rewrites` lists them"
        raise UsageError(f"no rewrite is registered as {name}; {hint}")
    return name


def _search(current: Session, names: list[str], compiles: bool, options: Namespace) -> None:
    from conformance._runner.rewrite_search import RewriteSearch
    from conformance._sources.rewrites.inventory import registered
    from conformance._sources.rewrites.search import FAMILY
    from conformance._sources.varying.their_tests import Tests

    recorder, backends, is_all = current.recorder, current.settings.backends, ALL in options.rewrite
    seed = secrets.randbelow(10**6) if options.seed is None else options.seed
    cores, minutes = (
        options.workers or environment.default_workers(),
        options.minutes or _DEFAULT_MINUTES[is_all],
    )
    terminal.status(f"Looking for graphs that fire {counted(len(names), 'rewrite')}, with seed {seed}")
    tests = Tests(tuple(path.absolute() for path in options.tests))
    deadline, unexamined = time.monotonic() + _LATE * 60 * minutes, Counter[str]()
    compiling = [name for name in names if compiled(registered()[name].backend) in options.backend]
    found = RewriteSearch(names, tests, seed, 60 * minutes, options.graphs, compiling=compiling).run(
        current.settings, cores, terminal.status
    )
    suspects = [*found.suspects, *found.to_compile]
    # These have the rows of their own variations.
    suspected = {suspect.rewrite for suspect in found.suspects}
    suspected |= {name for name, one in found.varied.items() if one.replaced and one.rests_on_the_compiler}
    for name in (name for name in names if name not in suspected):
        recorder.add(_row_of(f"{FAMILY}:{name}", registered()[name].backend, FAMILY, found.varied[name]))
    untested = (name for name in names if name not in suspected and not found.varied[name].survived)
    recorder.describe(
        search=Search(seed, sum(one.offered for one in found.varied.values()), varied=found.varied),
        notes=[*recorder.run.notes, *found.notes],
        unchecked=[
            *found.lost,
            *(f"{name} {why_untested(found.varied[name])}" for name in untested if not is_all),
        ],
    )

    def graphs() -> Iterator[Graph]:
        for number, suspect in enumerate(suspects, 1):
            own = (
                row
                for row in list(recorder.rows.values())
                if row.case.startswith(f"{FAMILY}:{suspect.rewrite}:")
            )
            if len({row.group for row in own if row.is_new}) < (
                _ENOUGH_CAUSES if time.monotonic() < deadline else 1
            ):
                others = [backend for backend in backends if not is_uncompiled(backend)] * compiles
                yield suspect.as_graph(number, seed, options.tests, others)
            else:
                unexamined[suspect.rewrite] += 1

    if suspects:
        steps = {
            f"Reducing {counted(len(found.suspects), 'finding')}": found.suspects,
            f"Compiling {counted(len(found.to_compile), 'variation')}": found.to_compile,
        }
        terminal.status(". ".join(step for step, its in steps.items() if its))
        due = graphs()
        backlog = Backlog(recorder.spool, backends, recorder.rows, lambda: next(due, None))
        current.drain(backlog, min(cores, len(suspects)), show=_tell)
        notes = (
            f"{name} failed on {counted(count, 'more variation')}: run this again once it is mended."
            for name, count in unexamined.items()
        )
        recorder.describe(notes=[*recorder.run.notes, *notes])


def _tell(row: Row) -> None:
    if row.is_new and row.reproducer:
        terminal.status(f"Found: {row.group}")


def _row_of(case: str, backend: str, family: str, varied: Varied) -> Row:
    """Of a rewrite against which nothing was found."""
    if not varied.survived:
        return Row(case, backend, "inconclusive", family, message=f"it {why_untested(varied)}")
    message = f"what it made of {counted(varied.survived, 'variation')} was confirmed; no generated code ran"
    counts = {"samples": varied.replaced, "samples_passed": varied.survived}
    return Row(case, backend, "pass", family, message=message, judges=[str(Judge.UNREWRITTEN)], **counts)  # type: ignore[arg-type]
