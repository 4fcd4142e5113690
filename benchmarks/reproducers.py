"""Runs the ledger's reproducers as a maintainer would. Each has to fail, and not by a slip of its own."""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from conformance._model.locations import LEDGER
from conformance._runner.environment import default_workers

_SLIPS = ("NameError", "SyntaxError", "ImportError", "ModuleNotFoundError", "IndentationError")


def complaint(script: Path) -> str | None:
    with tempfile.TemporaryDirectory() as folder:
        # Numba's disk cache would keep a fault alive after its fix.
        variables = {**os.environ, "PYTENSOR_FLAGS": "numba__cache=False"}
        done = subprocess.run(
            [sys.executable, str(script)], cwd=folder, env=variables, capture_output=True, text=True
        )
    if done.returncode == 0:
        return "passes"
    last = done.stderr.strip().rpartition("\n")[2]
    return f"is broken: {last}" if last.startswith(_SLIPS) else None


def main() -> int:
    scripts = [
        path for path in sorted(LEDGER.glob("reproducers/*.py")) if path.stem in (sys.argv[1:] or [path.stem])
    ]
    with ThreadPoolExecutor(default_workers()) as pool:
        wrong = {s.name: text for s, text in zip(scripts, pool.map(complaint, scripts), strict=True) if text}
    for name, text in wrong.items():
        print(name, text)
    print(f"{len(scripts) - len(wrong)} of {len(scripts)} reproducers still fail.")
    return bool(wrong) or not scripts


if __name__ == "__main__":
    sys.exit(main())
