"""The real command line, for the workflows' tests. In place of running graphs it stores one row."""

import os
import subprocess
import sys

from helpers import row, run_of

from conformance._fronts.cli import main as front

if sys.argv[1] not in ("run", "check", "fuzz"):
    sys.exit(front.main())

words = sys.argv[1:]
options = front.parser().parse_args(words[: words.index("--")] if "--" in words else words)
print(f"{words[0]} on the {options.device}")
status, shard = os.environ.get("ROW_STATUS", "pass"), getattr(options, "shard", None)
if status == "interrupted":
    sys.exit(2)
rows = [
    row("graph", status, backend, message="planted", tier="quick") for backend in options.backend or ["jax"]
]
run_of(rows, options.out, shard=shard)
if getattr(options, "changed", None):
    base = subprocess.check_output(["git", "log", "-1", "--format=%s", options.changed], text=True)
    (options.out / "compare.md").write_text(f"compared with {base}", encoding="utf-8")
sys.exit(status != "pass")
