"""Whether a known cause is fixed: its samples must be shown right, and its script must pass."""

from collections.abc import Callable, Collection, Sequence

from conformance._data.causes import Verification
from conformance._data.finding import COMPILING
from conformance._data.row import Row
from conformance._data.wording import first_few
from conformance._ledger.format import EVERY_SAMPLE, Entry
from conformance._ledger.matching import Ledger
from conformance._ledger.scripts import Ending, run_script


def verification(
    entry: Entry, ledger: Ledger, rows: Collection[Row], run: Callable[[str], Ending] = run_script
) -> Verification:
    """`rows` are of all the entry's graphs, on some or all of its backends. `ledger` holds anywhere."""
    own = [row for row in rows if row.case in entry.covered(row.backend)]
    # Without PyMC, a cause that has other graphs is judged by those.
    own = [row for row in own if not (row.topic and row.status == "not_run")] or own
    showing = [
        row
        for row in rows
        if any(found.id == entry.id for f in row.findings for found in ledger.entries_for(row, f))
    ]
    if showing:
        return Verification(entry.id, "not_fixed", f"it still shows in {_listed(showing)}.")
    if otherwise := [r for r in own if any(not f.known and _lists(entry, r, f.sample) for f in r.findings)]:
        return Verification(
            entry.id, "not_fixed", f"its samples fail in another way in {_listed(otherwise)}."
        )
    if broken := [row for row in rows if row.is_new and row not in own]:
        return Verification(entry.id, "not_fixed", f"it is gone, but something is new in {_listed(broken)}.")
    if not ledger.holds(entry) or not all(entry.holds_on(row.device) for row in own):
        reason = "it does not show, but the ledger does not list it for this release, platform or device."
        return Verification(entry.id, "undecided", reason)
    if absent := [row for row in own if row.status == "not_run"]:
        return Verification(
            entry.id, "undecided", f"nothing was run for {_listed(absent)}: {absent[0].message}."
        )
    if declined := [row for row in own if row.status == "unsupported"]:
        return Verification(
            entry.id, "undecided", f"nothing was run for {_listed(declined)}, which is declined."
        )
    unjudged = {
        (r.case, r.backend, name): why
        for r in own
        for name, why in r.open_samples.items()
        if _names(entry, r, name)
    }
    for backend in dict.fromkeys(row.backend for row in own):
        if not any(row.decided and entry.is_judged_in(row) for row in own if row.backend == backend):
            silent = [row for row in own if row.backend == backend]
            return Verification(entry.id, "undecided", f"its samples have no verdict in {_listed(silent)}.")
    ran = list(dict.fromkeys(row.backend for row in own))
    left_out = [backend for backend in entry.backends if entry.covered(backend) and backend not in ran]
    evidence = [f"it is gone from {_listed(own)}"] if own else []
    # The script picks its own backend, which may be one that was left out.
    if (script := ledger.content.script_of(entry)) and not left_out:
        ending = run(script.read_text(encoding="utf-8-sig"))
        if (shown := ending.shows(entry)) != "passes":
            reason = ", but ".join([*evidence, f"its script {ending.summary}"])
            return Verification(entry.id, "not_fixed" if shown == "fault" else "undecided", reason)
        evidence.append("its script passes")
    if not evidence:
        return Verification(entry.id, "undecided", "it has neither a graph that ran nor a script.")
    reason = ", and ".join(evidence) + "."
    if left_out:
        reason += f" That holds for {', '.join(ran)} only: {', '.join(left_out)} did not run."
    for (case, _, sample), why in list(unjudged.items())[:1]:
        reason += f" The sample {sample} of {case} was wrong, and is now undecided: {why}."
    if entry.undefined:
        reason += " It is undefined behaviour, which can pass by chance."
    return Verification(entry.id, "fixed", reason)


def _lists(entry: Entry, row: Row, sample: str) -> bool:
    """A failure to compile lies before every sample."""
    return sample == COMPILING or bool({sample, EVERY_SAMPLE, COMPILING} & entry.samples_in(row))


def _names(entry: Entry, row: Row, sample: str) -> bool:
    """Where the entry names no sample, one that the fault hid may have been undecided all along."""
    return row.status == "inconclusive" or bool({sample, EVERY_SAMPLE} & entry.samples_in(row))


def _listed(rows: Sequence[Row]) -> str:
    return first_few([f"{row.case} on {row.backend}" for row in rows], 2)
