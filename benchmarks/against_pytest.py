"""Times the harness against plain `pytest -n 2` on the same graphs and samples, cold and then warm."""

import argparse
import compileall
import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from conformance._data.locations import PACKAGE
from conformance._execution.cache.fingerprint import pytensor_folder
from conformance._execution.cache.store import LOCATION_VARIABLE
from conformance._sources.catalog.selection import Selection, select


def timed(command: list[str], variables: dict[str, str]) -> tuple[float, float, str]:
    """Seconds, the most megabytes that all its processes held at once, and its last line."""
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        started, peak = time.perf_counter(), 0
        process = psutil.Popen(command, env=os.environ | variables, stdout=output, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with contextlib.suppress(psutil.Error, subprocess.TimeoutExpired):
                peak = max(
                    peak, sum(p.memory_info().rss for p in (process, *process.children(recursive=True)))
                )
                process.wait(timeout=0.5)
        seconds = time.perf_counter() - started
        output.seek(0)
        last = [line.strip() for line in output if line.strip() and not line.startswith("Report")][-1:]
    if process.returncode not in (0, 1):
        sys.exit(f"{' '.join(command[:4])} ended with status {process.returncode}: {last}")
    return seconds, peak / 2**20, last[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graphs", type=int, default=100, metavar="N", help="default: %(default)s")
    count, catalog = parser.parse_args().graphs, select(Selection(full=True))
    if not 0 < count <= len(catalog):
        parser.error(f"--graphs must be from 1 to {len(catalog)}")
    ids = [catalog[n * len(catalog) // count].id for n in range(count)]
    for package in (pytensor_folder(), PACKAGE):
        compileall.compile_dir(package, quiet=2)

    with tempfile.TemporaryDirectory() as folder:
        variables = {
            "BENCHMARK_IDS": " ".join(ids),
            "PYTENSOR_FLAGS": f"base_compiledir={folder}/pytensor",
            "PYTHONDONTWRITEBYTECODE": "",
            # MLX keeps its kernels there.
            "TMPDIR": folder,
            LOCATION_VARIABLE: f"{folder}/harness",
        }
        backends = ["-b", "numba", "-b", "jax", "-b", "mlx"]
        commands = {
            "pytest": ["pytest", "-n2", "-q", "--tb=no", str(Path(__file__).with_name("plain_tests.py"))],
            "harness": ["conformance", "run", "-n2", *backends, f"--out={folder}/out"]
            + [f"--id={graph_id}" for graph_id in ids],
        }
        figures, peak = {}, 0.0
        for state, repeats in (("cold", 1), ("warm", 3)):
            ratios = []
            for _ in range(repeats):
                seconds = {}
                for side, words in commands.items():
                    seconds[side], megabytes, last = timed([sys.executable, "-m", *words], variables)
                    peak = max(peak, megabytes) if side == "harness" else peak
                    print(f"{state} {side:8}{seconds[side]:7.1f} s{megabytes:7.0f} MB   {last}", flush=True)
                ratios.append(round(seconds["pytest"] / seconds["harness"], 2))
            figures[f"{state}_speedup"] = statistics.median(ratios)
        figures["warm_spread"] = round(max(ratios) - min(ratios), 2)
    print(json.dumps({**figures, "peak_rss_mb": round(peak)}))


if __name__ == "__main__":
    main()
