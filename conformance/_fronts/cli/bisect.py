"""`bisect`: over releases, or one step of `git bisect run`."""

import contextlib
import os
import sys
import tempfile
from argparse import Namespace
from collections.abc import Callable, Mapping
from pathlib import Path

from packaging.version import InvalidVersion, Version

from conformance._data.errors import UsageError, last_line, require_unix
from conformance._data.row import Row
from conformance._execution.processes.commands import run_command
from conformance._history.bisect.sandbox import Sandbox, Unusable
from conformance._history.bisect.search import first_changed
from conformance._reports import storage as stored
from conformance._reports.comparison import REGRESSIONS, kind_of_change
from conformance._reports.explanation import headline
from conformance._reports.terminal import say

Rows = dict[str, Row]
# What `git bisect run` reads as "this commit cannot be judged".
_SKIP = 125
# A regression is often fixed by the next release, so a --bad that passes may be one or two too far.
_NEIGHBOURS = 2


def bisect(options: Namespace) -> int:
    require_unix()
    if options.target.endswith(".py") and not Path(options.target).is_file():
        raise UsageError(f"{options.target}: no such file")
    if options.step:
        return _step(options)
    good, bad = _release(options.good, "--good"), _release(options.bad, "--bad")
    if good == bad:
        raise UsageError("--good and --bad name the same release")
    with tempfile.TemporaryDirectory(prefix="conformance-bisect-") as folder:
        sandbox = Sandbox(Path(folder), [options.backend], options.requirements)

        def rows_on(release: str) -> Rows:
            sandbox.install(release)
            return _rows(options, sandbox.python, sandbox.variables)

        releases = _with_accepted_ends(sandbox.releases(*sorted((good, bad))), sandbox.refusal)
        really_bad, is_bad = _check_ends(releases if good < bad else releases[::-1], rows_on)
        end = releases.index(really_bad)
        releases = releases[: end + 1] if good < bad else releases[end:]

        def has_changed(release: str) -> bool | None:
            try:
                verdict = is_bad(rows_on(release))
            except Unusable as reason:
                say(f"{release}: stepped over, {reason}", "yellow")
                return None
            say(f"{release}: {'bad' if verdict else 'good'}")
            return verdict == (good < bad)

        *doubtful, first = first_changed(releases, has_changed)
    if doubtful:
        say(f"The change may lie in {', '.join(doubtful)}, which could not be judged.", "yellow")
    say(f"The first {'bad' if good < bad else 'fixed'} release:\n{first}")
    return 0


def _with_accepted_ends(releases: list[str], refusal: Callable[[str], str | None]) -> list[str]:
    """Moves each end inwards, past the releases that the packages of `--with` refuse."""
    left = list(releases)
    for end in (0, -1):
        while left and (reason := refusal(left[end])):
            say(f"{left.pop(end)}: stepped over, {reason}", "yellow")
    if len(left) < 2:
        accepted = f"only {left[0]}" if left else "none"
        raise UsageError(
            f"--with accepts {accepted} of the releases from {releases[0]} to {releases[-1]}: widen the range"
        )
    return left


def _check_ends(releases: list[str], rows_on: Callable[[str], Rows]) -> tuple[str, Callable[[Rows], bool]]:
    """Releases run from good to bad. Returns one that is bad, and the test for its fault.

    A fault that the good end has too does not count.
    """
    good, *between, bad = releases
    ends = []
    for release in (good, bad):
        try:
            ends.append(rows_on(release))
        except Unusable as reason:
            raise UsageError(f"PyTensor {release} cannot be judged: {reason}") from reason
    before, after = ends
    if not (broken := _regressed(before, after)):
        if _regressed(after, before):
            raise UsageError(f"--good {good} is the one that fails, and --bad {bad} is not: swap them")
        told = [headline(max(rows.values(), key=lambda row: row.diverges)).splitlines()[0] for rows in ends]
        told = [text.removesuffix(": ") for text in told]
        complaint = f"{bad} ({told[1]}) is no worse than {good} ({told[0]})"
        for neighbour in between[::-1][:_NEIGHBOURS]:
            with contextlib.suppress(Unusable):
                if broken := _regressed(before, after := rows_on(neighbour)):
                    say(f"{complaint}, but {neighbour} is: going on with that as --bad.", "yellow")
                    bad = neighbour
                    break
        else:
            raise UsageError(f"{complaint}: there is nothing to bisect")
    say(f"{good}: good\n{bad}: bad, {headline(after[broken[0]]).splitlines()[0]}")
    kinds = {case: kind_of_change(before[case], after[case]) for case in broken}

    def is_bad(rows: Rows) -> bool:
        if any(case in rows and kind_of_change(before[case], rows[case]) == kinds[case] for case in kinds):
            return True
        if not all(case in rows and rows[case].decided for case in kinds):
            raise Unusable("the graph got no verdict there")
        return False

    return bad, is_bad


def _regressed(old: Rows, new: Rows) -> list[str]:
    return [case for case in new if kind_of_change(old.get(case), new[case]) in REGRESSIONS]


def _step(options: Namespace) -> int:
    try:
        rows = _rows(options, Path(sys.executable), os.environ).values()
    except Unusable as reason:
        say(f"skip: {reason}")
        return _SKIP
    if failing := [row for row in rows if row.diverges]:
        say(f"bad: {headline(failing[0])}")
        return 1
    passed = all(row.status == "pass" for row in rows)
    say("good" if passed else "skip: the graph got no verdict")
    return 0 if passed else _SKIP


def _rows(options: Namespace, python: Path, variables: Mapping[str, str]) -> Rows:
    with tempfile.TemporaryDirectory() as out:
        target = ["run", "--id", options.target]
        if Path(options.target).is_file():
            target = ["check", str(Path(options.target).absolute())]
        settings = [f"--backend={options.backend}", "--no-known", f"--out={out}"]
        settings += [f"--timeout={options.timeout}"] if options.timeout else []
        arguments = ["--", *options.arguments] if options.arguments else []
        command = [str(python), "-P", "-m", "conformance", *target, *settings, *arguments]
        done = run_command(command, variables)
        results = stored.read(Path(out)) if Path(out, stored.FILE_NAME).exists() else None
    if results is None or not results.run.complete:
        complaint = last_line(done.complaint).removeprefix("error: ")
        raise Unusable(complaint or f"the run ended with status {done.status}")
    return {row.case: row for row in results.results if row.backend == options.backend}


def _release(text: str | None, flag: str) -> Version:
    try:
        return Version(text or "")
    except InvalidVersion:
        raise UsageError(f"{flag} needs a PyTensor release, such as 3.0.4") from None
