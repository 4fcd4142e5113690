"""For each fixed bug: does `run --op OP -b BACKEND` flag a graph that passes once the bug is fixed?

That does not prove that the graph fails for the bug's reason. The folder's `manifest.json` gives each
script's backend, status and Ops, and the releases on which it fails and passes.
"""

import argparse
import sys
from contextlib import closing
from pathlib import Path

from benchmarks.releases import Bug, Releases, read_manifest

# One witness is enough, so an Op's graphs are run this many at a time.
_BATCH = 12
_AIM = 0.9


def witness(bug: Bug, releases: Releases) -> str | None:
    """A graph with the bug's status on the faulty release and a pass on the fixed one, and its message."""
    bad, good, backend = bug.fails_on[0], bug.passes_on[0], bug.shows_on
    listed = releases.python(bad, "-m", "conformance", "list", *(f"--op={op}" for op in bug.ops))
    ids = listed.stdout.split()
    for start in range(0, len(ids), _BATCH):
        rows = releases.rows(bad, "run", "-b", backend, *(f"--id={i}" for i in ids[start : start + _BATCH]))
        flagged = {
            row.case: finding.message.partition("\n")[0]
            for row in rows
            for finding in reversed(row.findings)
            if row.backend == backend and finding.status == bug.symptom
        }
        if flagged:
            rows = releases.rows(good, "run", "-b", backend, *(f"--id={case}" for case in flagged))
            if cured := [row.case for row in rows if row.backend == backend and row.status == "pass"]:
                return f"{cured[0]}: {flagged[cured[0]]}"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds manifest.json")
    parser.add_argument("scripts", nargs="*", help="only these")
    options = parser.parse_args()
    bugs = [bug for bug in read_manifest(options.folder, options.scripts) if bug.passes_on]
    found = 0
    with closing(Releases()) as releases:
        for bug in bugs:
            case = witness(bug, releases)
            found += case is not None
            print(f"{bug.script:48}{bug.fails_on[0]:8}{bug.shows_on:7}{case or 'MISSED'}", flush=True)
    print(f"Recall: {found} of {len(bugs)}. Read each message: the graph may fail for another reason.")
    return not bugs or found < _AIM * len(bugs)


if __name__ == "__main__":
    sys.exit(main())
