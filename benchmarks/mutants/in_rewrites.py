"""Plants seeded one-token faults in PyTensor's rewrites, and has `run --changed` look at each."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.mutants.copies import Copies
from benchmarks.mutants.drawing import draw
from benchmarks.mutants.summary import read_harmless

_BY_STATUS = {0: "MISSED", 1: "caught", 2: "NO VERDICT"}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Further words go to `run --changed`.")
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--checkout", type=Path, help="of PyTensor, with its tests; default: the installed")
    parser.add_argument("--only", type=int, nargs="+", metavar="N")
    (options, words), counts, harmless = parser.parse_known_args(), Counter[str](), read_harmless()
    with tempfile.TemporaryDirectory() as scratch:
        copies = Copies(options.checkout, Path(scratch))
        (copies.mutated / ".gitignore").write_text("__pycache__\n*.so\n", encoding="utf-8")
        for command in (
            ["init"],
            ["add", "."],
            ["-c", "user.name=-", "-c", "user.email=-", "commit", "-m", "sound"],
        ):
            subprocess.run(["git", *command], cwd=copies.mutated, check=True, capture_output=True)
        for number, mutant in enumerate(draw(copies.source, options.seed, options.count, ["rewrites"]), 1):
            if options.only and number not in options.only:
                continue
            started, outcome, told = time.monotonic(), "harmless", ""
            if not any(one.is_about(mutant) for one in harmless):
                with copies.having(mutant):
                    outcome, told = (
                        _verdict(copies.mutated, Path(scratch, "out"), words)
                        if copies.imports(mutant)
                        else ("breaks the import", "")
                    )
            counts[outcome] += 1
            print(
                f"{number:2} {outcome}, {time.monotonic() - started:.0f} s: {mutant} {told[:200]}", flush=True
            )
    matter = sum(counts[outcome] for outcome in _BY_STATUS.values())
    print(f"{counts['caught']} of the {matter} that may matter were caught. In all: {dict(counts)}")
    return counts["caught"] < 0.9 * matter


def _verdict(folder: Path, out: Path, words: list[str]) -> tuple[str, str]:
    """It stops at the first regression."""
    path = os.pathsep.join([str(folder), *filter(None, [os.environ.get("PYTHONPATH")])])
    command = [sys.executable, "-P", "-m", "conformance", "run", "--changed", f"--out={out}", *words]
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, env=os.environ | {"PYTHONPATH": path}, **output) as process:  # type: ignore[call-overload]
        lines = [""]
        for line in process.stdout:
            if line.startswith("Regression: "):
                process.terminate()
                return "caught", line.strip()
            lines.append(line.strip())
        return _BY_STATUS[process.wait()], lines[-2]


if __name__ == "__main__":
    sys.exit(main())
