"""Runs `run --changed`, cold, on commits of PyTensor that brought in a bug.

A regression may be another fault than the one that was later fixed, so read those that it prints.
Each commit's `output.log` has the second at which each line came.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from conformance._execution.cache.store import LOCATION_VARIABLE
from conformance._reports import storage
from conformance._reports.comparison import compare

# Each with a fix last wrote lines that the fix changed, by `git blame`. All were chosen before any was tried.
BUGS = {
    "633105a4c": "MLX: `x[i].set(y)` raises for a run-time scalar",
    "c3df6a5ba": "JAX: an indexed update of no dimensions raises; fixed by 9d902dca3",
    "daab2f4a5": "a sparse write with repeated indices is added up; fixed by 1f2386323",
    "6ce8d522b": "indexing rewrites rely on restrictions that are gone; fixed by 491faffa0",
    "d38197c16": "Numba: no core shape for a node that a draw feeds; fixed by 47d3d0e37",
    "be71f8086": "Numba: indexing is fused through a slice; fixed by abdf0d85e",
    "90814abb8": "Numba: `max` and `min` drop NaN; fixed by 4d5925773",
    "13419f0f8": "Numba: the states of a Scan share memory; fixed by 7764d2e33",
    "4a4268e99": "the logarithm of a quotient by an integer loses digits; fixed by 9e104216f",
    "87c9eba5c": "MLX: a sum of three broadcast operands raises; fixed by 7a7792681",
    "986274e47": "an assumption about an `eye` of one element; fixed by 2ab4406d2",
    "a5259190e": "indexing through stale broadcast types; fixed by 1df3475ac",
    "b712ea6e6": "fusion walks the graph in a wrong order; fixed by 4d83eb5e8",
    "ca6ed964b": "`specify_shape` is lifted through an indexed write; fixed by 80cc113b5",
    "5cb57fa36": "reading a write at boolean indices; fixed by 71ef3df22",
}
_SHOWN = 4


def try_commit(clone: Path, commit: str, minutes: float, out: Path, more: list[str]) -> bool:
    """Whether there is a regression."""
    subprocess.run(["git", "-C", clone, "checkout", "--quiet", commit], check=True)
    out.mkdir(parents=True)
    words = ["run", "--changed=HEAD^", f"--minutes={minutes}", f"--out={out}", *more]
    path = os.pathsep.join([str(clone), *filter(None, [os.environ.get("PYTHONPATH")])])
    with tempfile.TemporaryDirectory() as cache, (out / "output.log").open("w") as log:
        variables = os.environ | {"PYTHONPATH": path, LOCATION_VARIABLE: cache}
        started = time.monotonic()
        command = [sys.executable, "-P", "-m", "conformance", *words]
        with subprocess.Popen(
            command, env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ) as run:
            for line in run.stdout or ():
                print(f"{time.monotonic() - started:4.0f} s  {line}", end="", file=log, flush=True)
        status, seconds = run.returncode, time.monotonic() - started
    print(f"{commit} {BUGS[commit]}\n  exit {status} in {seconds:.0f} s", flush=True)
    if status > 1:
        return False
    comparison = compare([storage.read(out / "ref")], [storage.read(out)])
    print(f"  {comparison.title}")
    for change in comparison.regressed[:_SHOWN]:
        print(f"  {change.case} on {change.backend}: {change.after.splitlines()[0][:150]}", flush=True)
    return status == 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Further words go to `run --changed`.")
    parser.add_argument("repository", help="a clone of PyTensor with its history, which is left as it is")
    parser.add_argument("--commit", action="append", choices=BUGS, help="default: all")
    parser.add_argument("--minutes", type=float, default=3.0, help="for each; default: %(default)g")
    parser.add_argument("--out", type=Path, help="keep the reports there")
    options, more = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        clone, out = Path(scratch, "pytensor"), options.out or Path(scratch, "out")
        subprocess.run(["git", "clone", "--quiet", "--no-checkout", options.repository, clone], check=True)
        caught = [try_commit(clone, c, options.minutes, out / c, more) for c in options.commit or BUGS]
    print(f"{sum(caught)} of {len(caught)} commits have a regression.")


if __name__ == "__main__":
    main()
