"""Op by backend, counting only the graphs in which the Op really reached that backend."""

from collections.abc import Iterable

from conformance._reports.columns import Column

NO_CASE = "no case"
# The first that any graph of the Op earns is shown.
_STATES = ("diverges", "passes", "in Python", "unsupported", "rewritten", "undecided")


def states_of(column: Column) -> dict[str, str]:
    earned: dict[str, set[str]] = {}
    for row in column.rows.values():
        for op in row.subject:
            if op in row.in_python:
                state = "in Python"
            elif row.status == "unsupported":
                # A graph of several Ops does not say which of them was declined, unless the message does.
                named = op.rpartition(".")[2].lower() in (row.message or "").lower()
                state = "unsupported" if named or len(row.subject) == 1 else "undecided"
            elif row.diverges and (op in row.reached or any(f.sample == "compile" for f in row.findings)):
                state = "diverges"
            elif row.decided:
                state = "passes" if op in row.reached else "rewritten"
            else:
                state = "undecided"
            earned.setdefault(op, set()).add(state)
    return {op: min(states, key=_STATES.index) for op, states in earned.items()}


def table(
    columns: list[Column], installed: Iterable[str], with_case: Iterable[str] = ()
) -> dict[str, list[str]]:
    states = [states_of(column) for column in columns]
    cased = {*with_case, *(op for state in states for op in state)}
    return {
        op: [state.get(op, "not run" if op in cased else NO_CASE) for state in states]
        for op in sorted(set(installed) or cased, key=lambda name: ("." in name, name.lower()))
    }
