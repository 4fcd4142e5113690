"""Whether a run passed. The exit status, the exception of a Python call and the text all come from here."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from conformance._data.row import Row
from conformance._data.standing import convicted_lines, unverified
from conformance._data.status import REFERENCE

if TYPE_CHECKING:
    from conformance._data.results import Results, Run


@dataclass(frozen=True)
class Conclusion:
    exit_status: int
    # The divergences that fail the run.
    wrong: list[Row]
    # The rows that a pass cannot do without, and that have no verdict.
    unproven: list[Row]
    # A sentence for each of those, and for all else that was asked for and not checked.
    unchecked: list[str]
    # A graph of the user's own diverges on some backend, even if the run does not answer for that one.
    own_graph_diverges: bool

    @property
    def passed(self) -> bool:
        return not self.exit_status

    @property
    def is_green(self) -> bool:
        return self.passed and not self.own_graph_diverges


def conclude(results: "Results") -> Conclusion:
    run, rows = results.run, results.results
    wrong = [row for row in rows if _fails(row, run)]
    settled = convicted_lines(rows)
    still_open = [(row, gap) for row in rows if row.line not in settled for gap in _left_open(row, run)]
    idle = _compared_nothing(run.asked_for or (), rows, settled)
    unchecked = list(dict.fromkeys([*run.unchecked, *idle, *(gap for _, gap in still_open)]))
    outcomes = {verification.outcome for verification in run.verifications}
    if not run.complete or results.mistakes:
        status = 2
    elif wrong or any(entry.fails for entry in results.stale) or "not_fixed" in outcomes:
        status = 1
    else:
        status = 2 if results.compared_nothing or unchecked or "undecided" in outcomes else 0
    own = (row for row in rows if row.matched_by_signature and not row.family)
    return Conclusion(
        status,
        wrong,
        list({(row.case, row.backend): row for row, _ in still_open}.values()),
        unchecked,
        any(row.diverges and not row.only_rewrites_failed for row in own),
    )


def _fails(row: Row, run: "Run") -> bool:
    if row.is_new or (row.diverges and (run.strict or run.python_call)):
        return True
    # The shipped ledger may know why a program gets wrong numbers, or now and then none. It still does.
    answers_for_it = run.answers_for is not None and row.concerns(run.answers_for)
    return answers_for_it and any((f.is_silent or f.traced) and not f.accepted for f in row.findings)


def _compared_nothing(backends: Sequence[str], rows: Sequence[Row], settled: set[str]) -> Iterator[str]:
    for backend in backends:
        own = [row for row in rows if row.backend == backend and not row.judged]
        if not any(row.decided or row.line in settled for row in own):
            yield f"{backend} compared nothing: {own[0].message if own else 'no function is meant for it'}"


def _left_open(row: Row, run: "Run") -> list[str]:
    """Only a check demands verdicts. In the catalog, the ledger's pins tell which are due."""
    if run.asked_for is None or (row.status == "not_run" and not row.concerns(run.asked_for)):
        return []
    wanted = row.concerns(run.asked_for)
    if any(row.roles):
        is_due = wanted or run.strict or (run.python_call and row.backend == REFERENCE)
        return unverified(row) if is_due else []
    if row.judged:
        return [f"{row.case}: {reason}" for reason in list(row.undecided.values())[:1]]
    # The reference cannot be judged where the referee has no answer, though the others can.
    if run.python_call:
        is_open = wanted and row.backend != REFERENCE and not row.decided
    else:
        lacks_verdict = row.open_samples or (row.status == "unsupported" and wanted)
        is_open = bool(run.strict and lacks_verdict and (wanted or row.backend != REFERENCE))
    reason = next(iter(row.open_samples.values()), row.message or "").partition("\n")[0]
    return [f"{row.case} on {row.backend}: {reason}"] if is_open else []
