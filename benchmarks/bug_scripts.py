"""For each bug script: does `check` flag it where it fails and nowhere else, and reduce it?"""

import argparse
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

from benchmarks.releases import Bug, Releases, read_manifest

_LINES = 30


def judge(bug: Bug, script: Path, releases: Releases) -> dict[str, bool]:
    # With no referee to convict the reference, the disagreement may show on either side.
    backends = [bug.shows_on] if bug.referee else ["cvm", "numba", "jax"]
    command = ["check", str(script), *(f"--backend={name}" for name in backends)]
    flagged, sources = [], []
    for release in bug.fails_on:
        reducing = ["--reduce", "--reduce-seconds=60"] if release == bug.fails_on[-1] else []
        rows = [row for row in releases.rows(release, *command, *reducing) if row.backend in backends]
        flagged.append(any(finding.status == bug.symptom for row in rows for finding in row.findings))
        sources += [row.reproducer_source for row in rows if row.reproducer_source]
        for row in rows:
            if row.diverges:
                print(
                    f"  {release} {row.backend} {row.status} {row.rewrite or ''} {' '.join(row.notes)}"[:240]
                )
    quiet = all(
        not row.diverges
        for release in bug.passes_on
        for row in releases.rows(release, *command)
        if row.backend in backends
    )
    cured = all(
        releases.python(release, "-c", source).returncode == 0
        for release in bug.passes_on[:1]
        for source in sources[:1]
    )
    short = bool(sources) and len(sources[0].splitlines()) <= _LINES
    return {"flagged": all(flagged), "quiet once fixed": quiet, "reduced": short and cured}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds manifest.json and the scripts")
    parser.add_argument("scripts", nargs="*", help="only these")
    options = parser.parse_args()
    bugs, totals = read_manifest(options.folder, options.scripts), Counter[str]()
    with closing(Releases()) as releases:
        for bug in bugs:
            marks = judge(bug, options.folder.absolute() / bug.script, releases)
            totals.update({name: int(met) for name, met in marks.items()})
            print(bug.script, *(f"NOT {name}" for name, met in marks.items() if not met), flush=True)
    print(f"Of {len(bugs)}: " + ", ".join(f"{count} {name}" for name, count in totals.items()))
    right = totals["flagged"] == totals["quiet once fixed"] == len(bugs)
    return not (bugs and right and totals["reduced"] >= 0.9 * len(bugs))


if __name__ == "__main__":
    sys.exit(main())
