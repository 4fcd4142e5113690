"""Cuts the script out of each of the worst causes' reports. Run by plain Python, it must fail as printed."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.reproducers import scripts_for_the_cpu
from conformance._data.causes import ranked
from conformance._ledger.scripts import without_folders


def blocks_of(report: str) -> list[tuple[str, str]]:
    return [(kind, text) for _, kind, text in re.findall(r"(?ms)^(`{3,})(\w+)\n(.*?)\n\1$", report)]


def complaint(name: str, folder: Path) -> str | None:
    command = [sys.executable, "-m", "conformance", "causes", name]
    printed = subprocess.run(command, capture_output=True, encoding="utf-8")
    if printed.returncode:
        return f"has no report: {printed.stderr.strip()}"
    (_, script), (_, promised), *_ = blocks_of(printed.stdout)
    (folder / "script.py").write_text(script, encoding="utf-8")
    done = subprocess.run(
        [sys.executable, "-u", "script.py"],
        cwd=folder,
        env={**os.environ, "PYTENSOR_FLAGS": f"base_compiledir={folder}"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    if done.returncode == 0:
        return "passes"
    output = without_folders(done.stdout, [str(folder), *filter(None, sys.path)]).rstrip()
    return None if _steady(output) == _steady(promised) else f"prints something else:\n{output}"


def _steady(text: str) -> str:
    return re.sub(r"0x[0-9a-f]+", "0x", text)


def main() -> int:
    count = int(sys.argv[1]) if sys.argv[1:] else 20
    worst = ranked({entry.id: entry.as_cause() for entry, _ in scripts_for_the_cpu()})[:count]
    sound = 0
    with tempfile.TemporaryDirectory() as folder:
        for name, _ in worst:
            wrong = complaint(name, Path(folder))
            sound += not wrong
            print(name, wrong or "fails as printed", flush=True)
    print(f"{sound} of {len(worst)} scripts fail as their reports say.")
    return sound < count


if __name__ == "__main__":
    sys.exit(main())
