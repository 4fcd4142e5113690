"""A run on the terminal: progress while it lasts, and a summary."""

import math
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import timedelta

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

from conformance._data.causes import Cause
from conformance._data.conclusion import Conclusion
from conformance._data.results import Results, Search
from conformance._data.row import Row
from conformance._data.standing import backends_of
from conformance._data.status import REFERENCE
from conformance._reports import distributions, varied
from conformance._reports.columns import STANDINGS, Column, columns_of
from conformance._reports.comparison import REGRESSIONS, Change, Comparison
from conformance._reports.explanation import (
    briefly,
    explain,
    headline,
    not_run,
    printable,
    run_warnings,
    symptom_of,
)
from conformance._reports.foreword import Foreword

_SYMPTOMS, _MISSING_SHOWN = 8, 40
_SECONDS_BETWEEN_LOG_LINES, _SECONDS_BETWEEN_STEPS = 10, 2
_STYLES = {
    "pass": "green",
    "known": "yellow",
    "new": "bold red",
    "passes": "green",
    "edge": "yellow",
    "wrong": "red",
}


def console() -> Console:
    # Text from cases and exceptions must not be read as markup.
    width = None if sys.stdout.isatty() else 160
    return Console(markup=False, emoji=False, highlight=False, width=width)


def say(text: str, style: str | None = None) -> None:
    console().print(printable(text), style=style, soft_wrap=True)


def status(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def at_work(doing: str) -> Callable[[str], None]:
    """Gives a function to call with each thing that is begun. It tells of one every few seconds."""
    told = -math.inf

    def begin(what: str) -> None:
        nonlocal told
        if time.monotonic() - told >= _SECONDS_BETWEEN_STEPS:
            told = time.monotonic()
            status(f"{doing} {what}")

    return begin


@contextmanager
def progress(what: str, total: int, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Yields a function to call with the count so far. A bar on a terminal, lines in a log."""
    if sys.stderr.isatty():
        columns = (
            what,
            BarColumn(),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            "left",
            TimeRemainingColumn(),
        )
        options = {"transient": True, "redirect_stdout": False, "speed_estimate_period": 600}
        with Progress(*columns, console=Console(stderr=True), **options) as bar:  # type: ignore[arg-type]
            task = bar.add_task(what, total=total, completed=done)
            yield lambda count: bar.update(task, completed=count)
        return
    started = logged = time.monotonic()
    status(f"{done}/{total} {what}")

    def log(count: int) -> None:
        nonlocal logged
        if time.monotonic() - logged >= _SECONDS_BETWEEN_LOG_LINES and count > done:
            logged = time.monotonic()
            left = timedelta(seconds=round((logged - started) / (count - done) * (total - count)))
            status(f"{count}/{total} {what}, about {left} left")

    yield log


def table(headers: Sequence[str], rows: Sequence[Sequence[str | Text]], left: int = 1) -> None:
    grid = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for n, header in enumerate(headers):
        grid.add_column(header, justify="left" if n < left else "right", overflow="fold")
    for row in rows:
        grid.add_row(*(Text(cell) if isinstance(cell, str) else cell for cell in row))
    console().print(grid)


def _distributions(columns: Sequence[Column], causes: Mapping[str, Cause]) -> None:
    def text(cell: distributions.Cell) -> Text:
        parts = (
            Text(": ".join(filter(None, (state, ", ".join(names)))), _STYLES.get(state, "dim"))
            for state, names in cell.items()
        )
        return Text("\n").join(parts)

    if lines := distributions.table(columns, causes):
        rows = [[Text(line.distribution), *map(text, line.cells)] for line in lines]
        table(["distribution", *(column.title for column in columns)], rows, left=1 + len(columns))
        say("A cell names what does not pass. `gradient` is PyTensor's, and `autodiff` is JAX's own.")
        say("\n".join(f"  {state}: {meaning}" for state, meaning in distributions.states_in(lines).items()))


def scores(runs: Sequence[Results]) -> None:
    columns = columns_of(runs)
    _distributions(
        distributions.shown_among(columns),
        {name: cause for run in runs for name, cause in run.causes.items()},
    )
    rows: list[list[str | Text]] = [
        [
            column.title,
            *(
                Text(str(n), _STYLES.get(s, "") if n else "dim")
                for s in STANDINGS
                for n in [column.counts[s]]
            ),
            column.score,
        ]
        for column in columns
    ]
    table(["backend", *(standing.replace("_", " ") for standing in STANDINGS), "agrees"], rows)


def changes(comparison: Comparison) -> None:
    for line in comparison.not_run:
        say(line, "bold yellow")
    for name, old, new in comparison.versions:
        say(f"{name}: {old} -> {new}")
    for kind, found in comparison.changes.items():
        regression = kind in REGRESSIONS
        say(
            f"\n{kind} ({len(found)}){': regressions' if regression else ''}",
            "bold red" if regression else "bold",
        )
        shown = found[:_MISSING_SHOWN] if kind.startswith("Missing") else found
        lines = list(map(change_line, shown))
        say("\n".join(lines + [f"  ... and {len(found) - len(shown)} more"] * (len(shown) < len(found))))
    if row := comparison.first_failure:
        _entry(explain(row))
    for warning in comparison.warnings:
        say(warning, "yellow")
    say(f"\n{comparison.title}.", "bold red" if comparison.exit_status else "bold green")


def change_line(change: Change) -> str:
    before, after = change.before.partition(":")[0], change.after.splitlines()[0][:300]
    return f"  {change.case} on {change.backend}: {before} -> {after}"


def _search(search: Search, results: Results) -> None:
    if search.varied:
        say("\n".join([f"\nSeed {search.seed}.", *varied.sentences(search.varied)]))
    else:
        say(f"\nSeed {search.seed}: {search.graphs} graphs ran.")
        for what, reached in (("Ops", search.ops), ("rewrites", search.rewrites)):
            say(f"They reached {len(reached)} {what}: {', '.join(sorted(reached))}")
        aside = {row.case for row in results.results if row.undecided and row.backend == REFERENCE}
        say(f"{len(aside)} had a sample that was set aside as ill-conditioned.")
    for group, count in Counter(row.group for row in results.results if row.is_new).most_common():
        say(f"New cause: {group} ({count} row{'s' * (count > 1)})", "red")


def _on_known_causes(conclusion: Conclusion) -> str:
    if wrong := [row for row in conclusion.wrong if row.matched_by_signature and not row.family]:
        return f" This program gets wrong results on {backends_of(wrong)}, though the causes are known."
    return " Some backend fails on this program, for a known cause." if conclusion.own_graph_diverges else ""


def _entry(text: str) -> None:
    title, _, rest = text.partition("\n")
    say(f"\n{title}", "bold red")
    say(rest)


def _in_full(rows: Sequence[Row]) -> None:
    for row in rows:
        _entry(explain(row))


def _by_symptom(rows: Sequence[Row]) -> None:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        # A fault that all backends share is one symptom.
        groups.setdefault(row.group or symptom_of(row).removeprefix(row.backend), []).append(row)
    ranked = sorted(groups.values(), key=len, reverse=True)
    for group in ranked[:_SYMPTOMS]:
        _entry(briefly(group))
    if rest := ranked[_SYMPTOMS:]:
        say(f"\n{len(rest)} more symptoms, in {sum(map(len, rest))} rows.")
    if rows:
        say("\nThe report has every row, with its graph and its values. So has -v.")


def summary(results: Results, verbose: bool = False, foreword: Foreword | None = None) -> None:
    conclusion, of_model = results.conclusion, bool(foreword and foreword.of_model)
    for text, style in foreword.paragraphs if foreword else ():
        say(text, style)
    new = [row for row in results.results if row.is_new]
    untold = [row for row in new if not (of_model and (row.judged or any(row.roles)))]
    _in_full(untold) if verbose else _by_symptom(untold)
    if results.run.search:
        _search(results.run.search, results)
    for row in results.results:
        # The user's own graph is wrong on this backend, known cause or not.
        if row.matched_by_signature and row.known and not row.family and not (any(row.roles) or row.judged):
            cause = results.causes[row.findings[0].known or ""].cause
            say(f"\n{row.case} on {row.backend}: {headline(row)}\n  known cause: {cause}", "yellow")
    environment = results.environment
    say(f"\nPyTensor {environment.packages['pytensor']}, Python {environment.python}, {environment.platform}")
    # Backends that agree may all be wrong about a model, so their share would mislead.
    if not of_model:
        scores([results])
    passes = [row for row in results.results if row.status == "pass"]
    if passes and not of_model:
        aside = sum(len(row.undecided) for row in passes)
        say(
            f"The {len(passes)} rows that pass rest on {sum(row.samples_passed for row in passes)} samples."
            + (f" {aside} more could not be decided." if aside else "")
        )
    if recalled := sum(row.recalled for row in results.results):
        say(
            f"{recalled} of the {len(results.results)} rows were recalled, since nothing that they depend on "
            "has changed. --no-cache runs them again."
        )
    if results.run.absent:
        say(f"Not installed: {', '.join(results.run.absent)}.")
    for line in (*not_run([results]), *run_warnings(results)):
        say(line, "yellow")
    graphs, known = len({row.case for row in results.results}), sum(row.known for row in results.results)
    say(
        f"{graphs} graph{'s' * (graphs != 1)} in {results.run.seconds:.0f} s: {len(new)} new, {known} known."
        + ("" if new else _on_known_causes(conclusion)),
        "bold green" if conclusion.is_green else "bold red",
    )
