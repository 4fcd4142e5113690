"""Runs `run --changed`, cold, on commits of PyTensor that brought in a bug.

A regression may be another fault than the one that was later fixed, so read each commit's `compare.md`.
Its `output.log` has the second at which each line came.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from conformance._execution.cache.store import LOCATION_VARIABLE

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
# Chosen later in the same way, leaving out commits that only move code.
OTHERS = {
    "425875636": "Numba: `and` over unsigned integers; fixed by e43fa3739",
    "a821179f3": "a frozen graph with a constant output; fixed by aaa9878fc",
    "060d85f3b": "gradients of `minimize` and `root`; fixed by c0f37fdd9, 23abbeb7d and 09855e7b7",
    "1d19c3758": "an unrolled Scan with an untraced state; fixed by 4b2ace54f",
    "2653ddeae": "the static shape of `pinv` of a wide matrix; fixed by d21201719",
    "c3347b981": "`split_dims` into a scalar shape; fixed by ccf53d19f",
    "3ff76039c": "Numba: a DimShuffle of no dimensions; fixed by ac11da625",
    "7ae5ae3cb": "C: NumPy's boolean scalars; fixed by 5062d3e4f",
    "65cc349aa": "the order of a Scan's untraced states and other outputs; fixed by 5c350ab2d",
    "152a08418": "`xlogy` is inlined too early; fixed by 261405af5",
}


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
    print(f"{commit} {(BUGS | OTHERS)[commit]}\n  exit {status} in {seconds:.0f} s", flush=True)
    print(f"  {(out / 'compare.md').read_text(encoding='utf-8').splitlines()[0].lstrip('# ')}", flush=True)
    return status == 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Further words go to `run --changed`.")
    parser.add_argument("repository", help="a clone of PyTensor with its history, which is left as it is")
    parser.add_argument("--commit", action="append", choices=BUGS | OTHERS, help="default: the first 15")
    parser.add_argument("--others", action="store_true", help="the other 10")
    parser.add_argument("--minutes", type=float, default=3.0, help="for each; default: %(default)g")
    parser.add_argument("--out", type=Path, help="keep the reports there")
    options, more = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        clone, out = Path(scratch, "pytensor"), options.out or Path(scratch, "out")
        subprocess.run(["git", "clone", "--quiet", "--no-checkout", options.repository, clone], check=True)
        caught = [
            try_commit(clone, c, options.minutes, out / c, more)
            for c in options.commit or (OTHERS if options.others else BUGS)
        ]
    print(f"{sum(caught)} of {len(caught)} commits have a regression.")


if __name__ == "__main__":
    main()
