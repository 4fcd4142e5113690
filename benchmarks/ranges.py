"""Finds each entry's range of PyTensor releases by running its script on one release of each minor series.

JAX and MLX stay at the installed versions, and Numba follows each release's own bound.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import accumulate
from pathlib import Path

import tomlkit
from packaging.version import Version

from benchmarks import forking_host
from benchmarks.reproducers import scripts_for_the_cpu
from conformance._data.locations import LEDGER
from conformance._history.bisect.sandbox import Sandbox
from conformance._ledger.format import Entry, read_all
from conformance._ledger.script_host import SCRIPT
from conformance._ledger.scripts import Ending, Showing, variables_for

MARKS: dict[Showing, str] = {"fault": "F", "passes": ".", "other_failure": "?"}


def endings_on(release: str, sandbox: Sandbox, scripts: Mapping[str, str], kept: Path) -> dict[str, Ending]:
    """A script that `kept` holds with the same text is not run again."""
    folders = {name: kept / release / name for name in scripts}
    waiting = [name for name, source in scripts.items() if not _has_run(folders[name], source)]
    for name in waiting:
        shutil.rmtree(folders[name], ignore_errors=True)
        folders[name].mkdir(parents=True)
        (folders[name] / SCRIPT).write_text(scripts[name], encoding="utf-8")
    if waiting:
        sandbox.install(release)
        with tempfile.TemporaryDirectory() as scratch:
            subprocess.run(
                [sandbox.python, "-P", forking_host.__file__, *(folders[name] for name in waiting)],
                env=sandbox.variables | variables_for(Path(scratch)),
                check=True,
            )
    return {
        name: Ending.read(folder, json.loads((folder / forking_host.STATUS).read_bytes()))
        for name, folder in folders.items()
    }


def _has_run(folder: Path, source: str) -> bool:
    return (folder / forking_host.STATUS).exists() and (folder / SCRIPT).read_text(encoding="utf-8") == source


def showing(entry: Entry, ending: Ending, newest: Ending) -> Showing:
    """Another wrong answer than on the newest release is another fault."""
    both_wrong = ending.origin == newest.origin == "own_check"
    if both_wrong and not entry.undefined and _answer(ending) != _answer(newest):
        return "other_failure"
    return ending.shows(entry)


def _answer(ending: Ending) -> str:
    """The values alone: NumPy's releases word the rest of the message differently."""
    return re.sub(r"(?s).*(?=ACTUAL)|,\s+dtype=\w+|<[^<>]*>", "", ending.exception)


def range_of(shown: Mapping[str, bool]) -> str | None:
    """Each release stands for its series. None if the fault shows on none."""
    series = {f"{v.major}.{v.minor}": shown[str(v)] for v in sorted(map(Version, shown))}
    names, failing = list(series), [name for name, fails in series.items() if fails]
    if not failing:
        return None
    first, last = names.index(failing[0]), names.index(failing[-1])
    gaps = [f"!={name}.*" for name in names[first:last] if not series[name]]
    return ",".join([f">={failing[0]}", *gaps, *(f"<{name}" for name in names[last + 1 :][:1])])


def write(ranges: Mapping[str, str]) -> None:
    homes = read_all([LEDGER]).homes
    for file in {homes[name] for name in ranges}:
        document = tomlkit.parse(file.read_text(encoding="utf-8"))
        for entry in document["known"]:
            if entry["id"] in ranges:
                entry["pytensor"] = ranges[entry["id"]]
        file.write_text(tomlkit.dumps(document), encoding="utf-8")


def report(entries: Sequence[Entry], endings: Mapping[str, Mapping[str, Ending]]) -> dict[str, str | None]:
    """Prints a line for each entry, and returns the ranges that differ from the ledger's."""
    newest, differing = endings[max(endings, key=Version)], {}
    counts = {release: Counter[Showing]() for release in endings}
    print(f"F fails by its fault, . passes, ? fails for another reason; on {', '.join(endings)}")
    for entry in entries:
        shown = {r: showing(entry, endings[r][entry.id], newest[entry.id]) for r in endings}
        faults = [how == "fault" for how in shown.values()]
        # Undefined behaviour may well look like a pass.
        found = range_of(
            dict(zip(shown, accumulate(faults, max) if entry.undefined else faults, strict=True))
        )
        print("".join(MARKS[how] for how in shown.values()), entry.id, found or "shows on no release")
        for release, how in shown.items():
            counts[release][how] += 1
            if how == "other_failure":
                print(f"    on {release} it {endings[release][entry.id].summary}")
        if found != entry.pytensor:
            differing[entry.id] = found
    for release, count in counts.items():
        print(release, ", ".join(f"{count[how]} {mark}" for how, mark in MARKS.items()))
    return differing


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ids", nargs="*", metavar="ID", help="default: every entry")
    parser.add_argument("--write", action="store_true", help="put the ranges into the ledger")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the outputs there, and reuse them")
    options = parser.parse_args()
    # The environments hold Numba, JAX and MLX. A release of PyMC takes only one series of PyTensor.
    found = [
        (e, text) for e, text in scripts_for_the_cpu(options.ids) if e.backends != ["pytorch"] and not e.needs
    ]
    scripts, endings = {entry.id: source for entry, source in found}, {}
    with tempfile.TemporaryDirectory() as scratch:
        sandbox, kept = Sandbox(Path(scratch), ["numba", "jax", "mlx"]), options.keep or Path(scratch, "kept")
        for release in read_all([LEDGER]).tried:
            print(f"Running {len(scripts)} scripts on {release}", file=sys.stderr, flush=True)
            endings[release] = endings_on(release, sandbox, scripts, kept.absolute())
    differing = report([entry for entry, _ in found], endings)
    if options.write:
        write({name: text for name, text in differing.items() if text})
        differing = {name: text for name, text in differing.items() if not text}
    print(f"{len(differing)} of {len(scripts)} ranges differ from the ledger's. {', '.join(differing)}")
    return bool(differing)


if __name__ == "__main__":
    sys.exit(main())
