"""Prints the score, and each mutant that the catalog did not catch."""

import tomllib
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import msgspec

from benchmarks.mutants.drawing import AREAS, Mutant
from benchmarks.mutants.verdicts import Fate, Record, Verdict
from conformance._data.errors import UsageError
from conformance._reports import terminal
from conformance._sources.catalog import order

HARMLESS = Path(__file__).with_name("harmless.toml")


class Harmless(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A mutant that changes no result."""

    path: str
    function: str
    before: str
    after: str
    reason: str

    def is_about(self, mutant: Mutant) -> bool:
        return all(getattr(self, f) == getattr(mutant, f) for f in ("path", "function", "before", "after"))


def read_harmless(path: Path = HARMLESS) -> list[Harmless]:
    try:
        entries = tomllib.loads(path.read_text(encoding="utf-8")).get("mutant", [])
        return msgspec.convert(entries, list[Harmless])
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise UsageError(f"{path}: {error}") from error


def summarise(mutants: Mapping[int, Mutant], record: Record, harmless: list[Harmless]) -> None:
    ours = {n: record.ours[n] for n in mutants if n in record.ours}
    theirs = {n: record.theirs[n] for n in ours if n in record.theirs}
    reasons = {n: entry.reason for n in ours for entry in harmless if entry.is_about(mutants[n])}
    caught = {n for n in ours if ours[n].fate == Fate.CAUGHT}
    missed = [n for n in ours if ours[n].fate not in (Fate.CAUGHT, Fate.BREAKS_IMPORT)]
    for n in sorted(missed, key=lambda n: n not in reasons):
        terminal.say(f"\n{n}. {mutants[n]}\n  - {mutants[n].before}\n  + {mutants[n].after}")
        terminal.say(f"  The catalog: {told(ours[n])}")
        if n in theirs:
            terminal.say(f"  PyTensor's tests: {told(theirs[n])}")
        terminal.say(f"  Changes no result: {reasons[n]}" if n in reasons else "  Counted as mattering.")
    for n in sorted(caught & reasons.keys()):
        terminal.say(f"\n{n}. {mutants[n]} is listed in {HARMLESS.name}, and yet {told(ours[n])}", "red")
    _table("The catalog", ours, mutants)
    matter = caught | (set(missed) - reasons.keys())
    terminal.say(
        f"The catalog caught {len(caught)} of {len(caught) + len(missed)}, and of the {len(matter)} "
        f"that are not known to be harmless, {len(caught) / max(1, len(matter)):.0%}."
    )
    places = [place for n in caught if (place := ours[n].place) is not None]
    lengths = len(order.quick_tier()), 250, 500, 1000, 2000, len(order.places())
    shares = [f"{sum(place < length for place in places) / max(1, len(places)):.0%}" for length in lengths]
    terminal.table(["The first graphs of the order", *map(str, lengths)], [["catch, of those", *shares]])
    if theirs:
        _table("PyTensor's tests", theirs, mutants)
        found = {n for n in theirs if theirs[n].fate == Fate.CAUGHT}
        terminal.say(
            f"PyTensor's tests caught {len(found & caught)} of {len(caught & theirs.keys())} that the "
            f"catalog caught, and {len(found - caught)} of {len(theirs.keys() - caught)} that it did not. "
            f"Of those {len(found - caught)}, {len((found - caught) & matter)} may change a result."
        )
    if len({record.catalogs[n] for n in ours}) > 1:
        terminal.say("The harness or its catalog was edited between these verdicts.", "yellow")


def told(verdict: Verdict) -> str:
    return f"{verdict.fate.value} ({verdict.detail})"


def _table(title: str, verdicts: Mapping[int, Verdict], mutants: Mapping[int, Mutant]) -> None:
    rows = []
    for area in (*AREAS, "all"):
        among = [verdict for n, verdict in verdicts.items() if area in ("all", mutants[n].area)]
        counts, seconds = Counter(v.fate for v in among), sum(v.core_seconds for v in among)
        rows.append([area, *(str(counts[fate]) for fate in Fate), f"{seconds / max(1, len(among)):.1f}"])
    terminal.table([title, *(fate.value for fate in Fate), "core-seconds each"], rows)
