"""Runs `check --own-backend` on sound models: its exit status, the variables judged, and the CPU added."""

import argparse
import json
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks import posteriordb
from benchmarks.check_cost import cost_of, scripts_in

_LEAST_PASSING = 0.95


def status_of(script: Path, out: Path, with_cost: bool) -> int:
    """It prints the model's line of the table. Each run starts with empty caches."""
    report = out / script.stem
    with tempfile.TemporaryDirectory() as folder:
        check = ["-m", "conformance", "check", str(script), "--own-backend", "--out", str(report)]
        checked = cost_of(check, Path(folder, "checked"))
        added = (
            f"{checked.seconds - cost_of([str(script)], Path(folder, 'alone')).seconds:+.1f}"
            if with_cost
            else ""
        )
    results = report / "results.json"
    rows = json.loads(results.read_bytes())["results"] if results.exists() else []
    judged = [(row["status"], row["judged"]) for row in rows if row.get("judged")]
    terms = [
        status for status, one in judged if one["aspect"] == "density" and one["distribution"] != "Potential"
    ]
    reasons = [one["not_judged"] or "judged" for _, one in judged if one["convergence"] or one["not_judged"]]
    variables = f"{sum(status != 'inconclusive' for status in terms)} of {len(terms)}"
    figures = f"{checked.status:4} {variables:>10} {checked.seconds:6.1f} {added:>6}"
    print(f"{script.stem[:44]:44} {figures} ", *reasons[:1], flush=True)
    return checked.status


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, help="programs, or folders of them")
    parser.add_argument("--posteriordb", type=Path, help="a clone of twiecki/posteriordb")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=60, help="of its models")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--no-cost", action="store_true", help="do not run each program alone too")
    parser.add_argument("--out", type=Path, default=Path("reports/corpus"))
    options = parser.parse_args()
    (out := options.out.absolute()).mkdir(parents=True, exist_ok=True)
    scripts = scripts_in(options.paths)
    if options.posteriordb:
        scripts += posteriordb.programs(options.posteriordb, out, options.seed, options.count)
    if not scripts:
        parser.error("give programs, or --posteriordb")
    print(f"{'model':44} exit  variables    CPU  added  the sampler's draws")
    with ThreadPoolExecutor(options.jobs) as pool:
        statuses = list(pool.map(partial(status_of, out=out, with_cost=not options.no_cost), scripts))
    print(f"{statuses.count(0)} of {len(scripts)} exit 0, and {statuses.count(1)} exit 1.")
    return statuses.count(0) < _LEAST_PASSING * len(scripts)


if __name__ == "__main__":
    sys.exit(main())
