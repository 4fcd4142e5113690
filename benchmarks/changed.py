"""Plants faults in a git copy of the installed PyTensor, and times `run --changed` on each.

A fault is caught if the exit status is 1. Where it is not, `run --full` says whether any graph shows it.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from benchmarks.changed_faults import FAULTS, Fault
from conformance._execution.cache.fingerprint import pytensor_folder
from conformance._execution.cache.store import LOCATION_VARIABLE
from conformance._reports import storage

# Of each pair, the first meets an empty cache and the second is another edit with the cache that it left.
TIMED = (("jax-softmax", "jax-cumprod-branch"), ("mlx-sort", "mlx-cumsum"))


class Copy:
    def __init__(self, folder: Path) -> None:
        self._folder, self.out = folder, folder / "out"
        self._package = folder / "checkout" / "pytensor"
        shutil.copytree(pytensor_folder(), self._package, ignore=shutil.ignore_patterns("__pycache__"))
        (self._package.parent / ".gitignore").write_text("*.so\n__pycache__\n", encoding="utf-8")
        git = [
            "git",
            "-C",
            str(self._package.parent),
            "-c",
            "user.name=benchmark",
            "-c",
            "user.email=b@invalid",
        ]
        for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "As installed"]):
            subprocess.run([*git, *words], check=True)

    @contextmanager
    def having(self, fault: Fault) -> Iterator[None]:
        path = self._package / fault.path
        sound = path.read_text(encoding="utf-8")
        if fault.old not in sound:
            sys.exit(f"{fault.name} does not fit this PyTensor's {fault.path}")
        path.write_text(sound.replace(fault.old, fault.new, 1) if fault.old else sound + fault.new, "utf-8")
        yield
        path.write_text(sound, encoding="utf-8")

    def run(self, words: Sequence[str], **variables: str) -> tuple[int, float, str]:
        """The exit status, the seconds, and the last line of the verdict or of the error."""
        path = os.pathsep.join([str(self._package.parent), *sys.path])
        command = [sys.executable, "-m", "conformance", "run", *words, "--out", str(self.out)]
        started = time.monotonic()
        done = subprocess.run(
            command, env=os.environ | {"PYTHONPATH": path} | variables, capture_output=True, text=True
        )
        last = done.stdout.splitlines()[-2:-1] or done.stderr.splitlines()[-1:]
        return done.returncode, time.monotonic() - started, "".join(last)


def plant(copy: Copy, faults: Sequence[Fault], options: Sequence[str]) -> int:
    caught, missed = 0, []
    for fault in faults:
        with copy.having(fault):
            status, seconds, verdict = copy.run(["--changed", *options])
            rows = storage.read(copy.out).results if status < 2 else []
            backends = " ".join(dict.fromkeys(row.backend for row in rows))
            graphs = len({row.case for row in rows})
            print(f"{fault.name:24} {seconds:4.0f} s {graphs:5} graphs  {backends:26} {verdict}", flush=True)
            caught += status == 1
            if status != 1:
                status, seconds, _ = copy.run(["--full", *options])
                print(f"  not caught; `run --full` exits {status} after {seconds:.0f} s", flush=True)
                missed += [fault.name] * (status != 0)
    print(
        f"{caught} of {len(faults)} caught. Missed, though `run --full` fails: {', '.join(missed) or 'none'}"
    )
    return bool(missed)


def time_cold_and_warm(copy: Copy, scratch: Path) -> int:
    faults, statuses = {fault.name: fault for fault in FAULTS}, set()
    for first, second in TIMED:
        for state, name in (("cold", first), ("warm", first), ("warm, another edit", second)):
            with copy.having(faults[name]):
                fresh = {
                    LOCATION_VARIABLE: str(scratch / first),
                    "PYTENSOR_FLAGS": f"base_compiledir={scratch / first}",
                }
                status, seconds, verdict = copy.run(["--changed"], **fresh)
            print(f"{name:20} {state:20} {seconds:4.0f} s  {verdict}", flush=True)
            statuses.add(status)
    return statuses != {1}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faults", nargs="*", metavar="FAULT", help="the start of a name; default: all")
    parser.add_argument("--times", action="store_true", help="only time a JAX and an MLX edit, cold and warm")
    parser.add_argument("--options", default="", help="for `run`, as in --options='-b jax -n 1'")
    asked = parser.parse_args()
    faults = [fault for fault in FAULTS if fault.name.startswith(tuple(asked.faults or [""]))]
    if not faults:
        parser.error(f"the faults are {', '.join(fault.name for fault in FAULTS)}")
    with tempfile.TemporaryDirectory() as folder:
        copy = Copy(Path(folder))
        return (
            time_cold_and_warm(copy, Path(folder))
            if asked.times
            else plant(copy, faults, shlex.split(asked.options))
        )


if __name__ == "__main__":
    sys.exit(main())
