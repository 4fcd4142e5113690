"""`coverage`: each Op of the installed PyTensor, by backend."""

from argparse import Namespace
from collections import Counter

from conformance._data.locations import DEFAULT_OUT
from conformance._execution.adapters.registry import choose
from conformance._reports import storage as stored
from conformance._reports import terminal
from conformance._reports.columns import Column, columns_of
from conformance._reports.coverage import NO_CASE, NOT_RUN, STATES, declined_in, extent, table
from conformance._runner import environment
from conformance._sources.catalog.selection import Selection, select


def coverage(options: Namespace) -> int:
    environment.require_pytensor()
    from conformance._sources.catalog.op_inventory import user_facing_ops
    from conformance._sources.catalog.subjects import subjects_of

    places = options.runs or [DEFAULT_OUT] * (DEFAULT_OUT / stored.FILE_NAME).exists()
    runs = stored.read_all(places)
    columns = columns_of(runs) or [Column(name, "", "", {}, "") for name in choose([])]
    with_case = {op for subject in subjects_of(select(Selection(full=True))).values() for op in subject or ()}
    states = table(columns, user_facing_ops(), with_case)
    declined = [*map(declined_in, columns)]
    lines = [
        [
            op,
            *(
                state + f"; {count[op]} declined" * bool(count[op] and state != "unsupported")
                for state, count in zip(row, declined, strict=True)
            ),
        ]
        for op, row in states.items()
    ]
    titles = [column.title for column in columns]
    terminal.table(["Op", *titles], lines, left=1 + len(titles))
    counts = [Counter(column) for column in zip(*states.values(), strict=True)]
    totals = [state for state in STATES if any(count[state] for count in counts)]
    terminal.table(["Ops", *titles], [[state, *(str(count[state]) for count in counts)] for state in totals])
    cased = sum(row[0] != NO_CASE for row in states.values())
    terminal.say(f"{cased} of {len(states)} Ops are the subject of a case. {extent(states, states)}")
    for place, run in zip(places, runs, strict=False):
        terminal.say(f"Verdicts from {place}: PyTensor {run.environment.packages.get('pytensor')}.")
    if NOT_RUN in totals:
        terminal.say("For a verdict on every Op that has a case, do `run --full` first.", "yellow")
    return 0
