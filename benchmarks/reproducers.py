"""Runs the ledger's scripts as a maintainer would. Each has to fail, and by the fault of its entry."""

import argparse
import sys
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor

import msgspec

from conformance._data.locations import LEDGER
from conformance._execution.adapters.registry import why_absent
from conformance._ledger.format import Entry, read_all
from conformance._ledger.scripts import RECORD, recorded, run_script, shown_by
from conformance._runner.environment import current, default_workers, is_at_hand


def scripts_for_the_cpu(names: Collection[str] = ()) -> list[tuple[Entry, str]]:
    """The entries of the installed backends, or those of them that are named, each with its script."""
    ledger = read_all([LEDGER])
    if unknown := set(names) - ledger.homes.keys():
        sys.exit(f"no entry has the id {min(unknown)}")
    wanted = [entry for entry in ledger.known if entry.id in (names or [entry.id]) and entry.holds_on("cpu")]
    if lacking := [entry for entry in wanted if entry.needs and not is_at_hand(entry.needs)]:
        print(f"Left out, for want of what they need: {', '.join(f'{e.id} ({e.needs})' for e in lacking)}")
    return [
        (entry, script.read_text(encoding="utf-8"))
        for entry in wanted
        if entry not in lacking
        if (script := ledger.script_of(entry)) and not all(map(why_absent, entry.backends))
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ids", nargs="*", metavar="ID")
    parser.add_argument("--write", action="store_true", help="record what each prints, for causes.html")
    parser.add_argument("-n", "--workers", type=int, default=default_workers())
    options = parser.parse_args()
    scripts, shown = scripts_for_the_cpu(options.ids), {}
    with ThreadPoolExecutor(options.workers) as pool:
        endings = pool.map(run_script, (source for _, source in scripts))
        for (entry, _), ending in zip(scripts, endings, strict=True):
            if ending.shows(entry) == "fault":
                shown[entry.id] = shown_by(ending, entry, current(*entry.backends))
            else:
                print(f"{entry.id} does not show its fault: it {ending.summary}", flush=True)
    if options.write:
        RECORD.write_bytes(
            msgspec.json.format(msgspec.json.encode(recorded() | shown, order="sorted")) + b"\n"
        )
    print(f"{len(shown)} of {len(scripts)} reproducers still fail.")
    return len(shown) < len(scripts) or not scripts


if __name__ == "__main__":
    sys.exit(main())
