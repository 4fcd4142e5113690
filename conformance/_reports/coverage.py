"""Op by backend, counting only the graphs in which the Op really reached that backend."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from conformance._data.finding import COMPILING
from conformance._data.row import Row
from conformance._reports.columns import Column
from conformance._reports.suspects import Ops, suspects_in

NOT_RUN, NO_CASE = "not run", "no case"
# The first that any graph of the Op earns is shown.
STATES = {
    "diverges": "A graph diverges, and the fault lies in this Op.",
    "suspected": "A graph of several Ops diverges, and no other graph shows in which the fault lies.",
    "passes": "The Op reached the backend's own code, and the results agree.",
    "in Python": "The backend ran the Op's Python code.",
    "masked": "The Op reached the backend, but only in graphs that diverge because of another Op.",
    "rewritten": "A rewrite replaced the Op before the backend saw it.",
    "unsupported": "The backend declines the Op, and runs none of its graphs.",
    "undecided": "Its graphs were inconclusive, or were declined for another Op.",
    NOT_RUN: "No graph of this run is about the Op.",
    NO_CASE: "No graph of the catalog is about the Op.",
}


def states_of(column: Column) -> dict[str, str]:
    suspects = suspects_in(row for row in column.rows.values() if not row.topic)
    earned: dict[str, set[str]] = {}
    for row in column.rows.values():
        for op in row.counts_for:
            earned.setdefault(op, set()).add(_state(op, row, suspects.get(row.case, ())))
    return {op: min(states, key=list(STATES).index) for op, states in earned.items()}


def declined_in(column: Column) -> Counter[str]:
    """By Op: how many graphs the backend declines for it, whatever they are about."""
    return Counter(op for row in column.rows.values() if not row.topic for op in _declined(row))


def _declined(row: Row) -> list[str]:
    if row.status != "unsupported":
        return []
    # Failing that, the message may tell.
    named = [op for op in row.subject if op.rpartition(".")[2].lower() in (row.message or "").lower()]
    return [row.declined_op] if row.declined_op else named or row.subject * (len(row.subject) == 1)


def _state(op: str, row: Row, suspects: Collection[Ops]) -> str:
    if op in row.in_python:
        return "in Python"
    if row.status == "unsupported":
        return "unsupported" if op in _declined(row) else "undecided"
    if not row.decided:
        return "undecided"
    if op not in row.reached and not any(finding.sample == COMPILING for finding in row.findings):
        return "rewritten"
    if not row.diverges or row.only_rewrites_failed:
        return "passes"
    if {op} in suspects:
        return "diverges"
    return "suspected" if any(op in ops for ops in suspects) else "masked"


def table(
    columns: list[Column], installed: Iterable[str], with_case: Iterable[str] = ()
) -> dict[str, list[str]]:
    states = [states_of(column) for column in columns]
    cased = {*with_case, *(op for state in states for op in state)}
    return {
        op: [state.get(op, NOT_RUN if op in cased else NO_CASE) for state in states]
        for op in sorted(set(installed) or cased, key=lambda name: ("." in name, name.lower()))
    }


def was_run(states: Iterable[str]) -> bool:
    return any(state not in (NOT_RUN, NO_CASE) for state in states)


def extent(states: Mapping[str, list[str]], installed: Collection[str]) -> str:
    """How much of PyTensor the table speaks for."""
    count = sum(was_run(states[op]) for op in installed or states)
    if installed:
        return f"{count} of {len(installed)} Ops {'was' if count == 1 else 'were'} run."
    return (
        f"{count} {'Op was' if count == 1 else 'Ops were'} run. These results do not list PyTensor's others."
    )
