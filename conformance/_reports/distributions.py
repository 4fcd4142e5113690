"""PyMC's distributions by backend: what of each is wrong, or cannot be run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from conformance._data.causes import Cause
from conformance._data.finding import COMPILING, Finding
from conformance._data.row import Row
from conformance._data.status import REFERENCE, Quantity
from conformance._reports.columns import Column

State = Literal["new", "wrong", "edge", "unsupported", "undecided", "not run", "passes"]
STATES: dict[State, str] = {
    "new": "Has a finding that the ledger does not know.",
    "wrong": "Wrong, or fails, on ordinary values, or at parameters that an ordinary fit can reach.",
    "edge": "Wrong only in a tail, outside the support, or in its dtype.",
    "unsupported": "The backend declines the graph.",
    "undecided": "No sample could be decided.",
    "not run": "No run holds a verdict on it.",
    "passes": "All that was run agrees.",
}
_ORDINARY_SAMPLES = ("ordinary", COMPILING)
# The quantities of one distribution under one backend, by state.
Cell = dict[State, list[str]]


@dataclass(frozen=True)
class Line:
    distribution: str
    quantities: list[str]
    cells: list[Cell]
    # For each cell: the inputs at which it is wrong, if it is.
    examples: list[str]


def shown_among(columns: Sequence[Column]) -> list[Column]:
    """Those on which some distribution was run."""
    return [c for c in columns if any(row.topic and row.status != "not_run" for row in c.rows.values())]


def table(columns: Sequence[Column], causes: Mapping[str, Cause]) -> list[Line]:
    rows: dict[str, dict[Quantity, list[Row | None]]] = {}
    for n, column in enumerate(columns):
        for row in column.rows.values():
            if row.topic and row.status != "not_run":
                of_distribution = rows.setdefault(row.topic.distribution, {})
                of_distribution.setdefault(row.topic.quantity, [None] * len(columns))[n] = row
    lines = []
    for name in sorted(rows, key=str.lower):
        quantities = [quantity for quantity in get_args(Quantity) if quantity in rows[name]]
        cells = [
            _cell([(quantity, rows[name][quantity][n]) for quantity in quantities], column.backend, causes)
            for n, column in enumerate(columns)
        ]
        examples = [
            _example([rows[name][quantity][n] for quantity in quantities], causes)
            for n in range(len(columns))
        ]
        lines.append(
            Line(name, [part for quantity in quantities for part in _parts(quantity)], cells, examples)
        )
    return lines


def _parts(quantity: Quantity) -> list[str]:
    return ["logp", "gradient"] if quantity == "logp" else [quantity]


def _cell(rows: Sequence[tuple[Quantity, Row | None]], backend: str, causes: Mapping[str, Cause]) -> Cell:
    """Only what does not pass, unless everything does."""
    cell: Cell = {}
    for quantity, row in rows:
        # It is JAX's alone. The reference's row holds PyTensor's gradient, as that of `logp` does.
        if quantity == "autodiff" and (row is None or (backend == REFERENCE and not row.is_new)):
            continue
        for part, state in _states(quantity, row, causes):
            cell.setdefault(state, []).append(part)
    troubles: Cell = {state: cell[state] for state in STATES if state in cell and state != "passes"}
    whole: State = "passes" if cell else "not run"
    return troubles or {whole: []}


def _states(quantity: Quantity, row: Row | None, causes: Mapping[str, Cause]) -> Iterator[tuple[str, State]]:
    for n, part in enumerate(_parts(quantity)):
        if row is None:
            yield part, "not run"
            continue
        # The first result is the log-density, and the others are its gradient.
        findings = [f for f in row.findings if f.result is None or bool(f.result) == bool(n)]
        if row.lost_support or row.lost_evidence or any(not finding.known for finding in findings):
            yield part, "new"
        elif findings:
            yield part, "wrong" if any(_is_ordinary(f, causes) for f in findings) else "edge"
        elif row.decided:
            yield part, "passes"
        else:
            yield part, "unsupported" if row.status == "unsupported" else "undecided"


def _is_ordinary(finding: Finding, causes: Mapping[str, Cause]) -> bool:
    cause = causes.get(finding.known or "")
    harms_a_fit = cause is not None and cause.harm == "wrong"
    return finding.status != "wrong_dtype" and (finding.sample in _ORDINARY_SAMPLES or harms_a_fit)


def _example(rows: Sequence[Row | None], causes: Mapping[str, Cause]) -> str:
    """When its worst finding strikes, and the way round; or else that finding's scalar parameters."""
    found = [(row, f) for row in rows if row for f in row.findings if f.sample in row.inputs]
    if not found:
        return ""
    row, finding = max(found, key=lambda pair: _is_ordinary(pair[1], causes))
    if (cause := causes.get(finding.known or "")) and cause.needs == "pymc":
        return f"{cause.title}. {cause.workaround}".strip().replace("`", "")
    inputs = {name: text.partition("\n")[2] for name, text in row.inputs[finding.sample].items()}
    scalars = [f"{name} {text}" for name, text in inputs.items() if text and "[" not in text]
    return f"{finding.sample.replace('_', ' ')}: {', '.join(scalars)}".removesuffix(": ")


def states_in(lines: Sequence[Line]) -> dict[State, str]:
    shown = {state for line in lines for cell in line.cells for state in cell}
    return {state: meaning for state, meaning in STATES.items() if state in shown}
