"""`coverage`: each Op of the installed PyTensor, by backend."""

from argparse import Namespace
from collections import Counter

from conformance._data.locations import DEFAULT_OUT
from conformance._execution.adapters.registry import choose
from conformance._ledger.matching import Ledger
from conformance._ledger.pinned_rows import pinned_rows
from conformance._reports import storage as stored
from conformance._reports import terminal
from conformance._reports.columns import Column, columns_of
from conformance._reports.coverage import NO_CASE, NOT_RUN, STATES, declined_in, extent, table
from conformance._runner import environment
from conformance._sources.catalog.selection import Selection, select


def coverage(options: Namespace) -> int:
    environment.require_pytensor()
    from conformance._sources.catalog.op_inventory import user_facing_ops

    places = options.runs or [DEFAULT_OUT] * (DEFAULT_OUT / stored.FILE_NAME).exists()
    runs, ledger = stored.read_all(places), Ledger(here := environment.current())
    columns, graphs = columns_of(runs), select(Selection(full=True))
    # The last run adds to the pins, unless it tested something else.
    if from_pins := not options.runs and all(run.environment.source == here.source for run in runs):
        ran = {column.backend: column.rows for column in columns}
        pinned = {name: {row.case: row for row in pinned_rows(ledger, graphs, name)} for name in choose([])}
        columns = [
            Column(name, "", "", {}, "", rows=pinned.get(name, {}) | ran.get(name, {}))
            for name in pinned | ran
        ]
    states = table(columns, user_facing_ops(), {op for ops in ledger.subjects.values() for op in ops})
    declined = [*map(declined_in, columns)]
    lines = [
        [
            op,
            *(
                state + f"; {count[op]} declined" * _is_partly_declined(state, count[op])
                for state, count in zip(row, declined, strict=True)
            ),
        ]
        for op, row in states.items()
    ]
    titles = [column.title for column in columns]
    terminal.table(["Op", *titles], lines, left=1 + len(titles))
    counts = [Counter(column) for column in zip(*states.values(), strict=True)]
    totals = [state for state in STATES if any(count[state] for count in counts)]
    partly = [
        sum(_is_partly_declined(row[n], count[op]) for op, row in states.items())
        for n, count in enumerate(declined)
    ]
    lines = [[state, *(str(count[state]) for count in counts)] for state in totals]
    terminal.table(["Ops", *titles], [*lines, ["of all these, partly declined", *map(str, partly)]])
    cased = sum(row[0] != NO_CASE for row in states.values())
    terminal.say(f"{cased} of {len(states)} Ops are the subject of a case. {extent(states, states)}")
    if from_pins:
        releases = dict.fromkeys(pin.packages["pytensor"] for pin in ledger.content.support)
        terminal.say(
            f"Verdicts from the shipped pins: PyTensor {', '.join(releases)}. `run --full` gives your own."
        )
    for place, run in zip(places, runs, strict=False):
        terminal.say(f"Verdicts from {place}: PyTensor {run.environment.packages.get('pytensor')}.")
    if NOT_RUN in totals and not from_pins:
        terminal.say("For a verdict on every Op that has a case, do `run --full` first.", "yellow")
    return 0


def _is_partly_declined(state: str, graphs_declined: int) -> bool:
    return bool(graphs_declined) and state != "unsupported"
