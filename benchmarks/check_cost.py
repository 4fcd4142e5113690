"""What `check --own-backend` adds to a program's CPU time, cold and warm; and how that grows with size."""

import argparse
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

_LEAST_ALLOWED, _SHARE = 5.0, 0.25
_MILLION_SECONDS, _MILLION_BYTES, _TENFOLD = 30.0, 10**9, 10
_OBSERVATIONS = """
import numpy as np, pymc as pm
rng = np.random.default_rng(0)
x = rng.normal(size=10**6)
with pm.Model():
    mean = pm.Normal("a") + pm.Normal("b") * pm.Data("x", x)
    pm.Normal("y", mean, pm.HalfNormal("sigma"), observed=1 + 2 * x + rng.normal(size=x.size))
    pm.sample(20, tune=80, chains=1, random_seed=1, progressbar=False)
"""
# A third each are scales, means and likelihoods, and all share one more scale.
_VARIABLES = """
import numpy as np, pymc as pm
rng = np.random.default_rng(0)
with pm.Model():
    spread = pm.HalfNormal("spread")
    for n in range({count} // 3):
        mean, scale = pm.Normal(f"mean_{{n}}", 0, spread), pm.HalfNormal(f"scale_{{n}}")
        pm.Normal(f"y_{{n}}", mean, scale, observed=rng.normal(size=8))
    pm.sample(20, tune=80, chains=1, random_seed=1, progressbar=False, nuts_sampler="pymc")
"""


@dataclass(frozen=True)
class Cost:
    status: int
    seconds: float
    peak_bytes: int


def cost_of(words: list[str], caches: Path) -> Cost:
    """Of the process and its children. The peak is that of the largest."""
    variables = {
        "PYTENSOR_FLAGS": f"base_compiledir={caches / 'pytensor'}",
        "PYTENSOR_CONFORMANCE_CACHE": str(caches / "conformance"),
    }
    caches.mkdir(exist_ok=True)
    quiet = subprocess.DEVNULL
    child = subprocess.Popen(
        [sys.executable, *words], env=os.environ | variables, cwd=caches, stdout=quiet, stderr=quiet
    )
    _, status, usage = os.wait4(child.pid, 0)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime, peak)


def measured(script: Path) -> list[tuple[Cost, Cost]]:
    """Alone and checked: first with empty caches, and then again."""
    with tempfile.TemporaryDirectory() as folder:
        check = ["-m", "conformance", "check", str(script), "--own-backend"]
        return [
            (cost_of([str(script)], Path(folder, "alone")), cost_of(check, Path(folder, "checked")))
            for _ in range(2)
        ]


def is_cheap(script: Path) -> bool:
    pairs = measured(script)
    within = all(
        checked.seconds - alone.seconds <= max(_LEAST_ALLOWED, _SHARE * alone.seconds)
        for alone, checked in pairs
    )
    told = (f"{alone.seconds:6.1f} {checked.seconds - alone.seconds:+6.1f}" for alone, checked in pairs)
    print(
        f"{script.name:32} exit {pairs[1][1].status}  cold {'  warm '.join(told)}",
        "" if within else "OVER",
        flush=True,
    )
    return within


def scales(folder: Path) -> bool:
    def added(name: str, source: str) -> tuple[float, int]:
        (script := folder / f"{name}.py").write_text(source, encoding="utf-8")
        alone, checked = measured(script)[1]
        seconds, memory = checked.seconds - alone.seconds, checked.peak_bytes - alone.peak_bytes
        print(
            f"{name:16} exit {checked.status}  warm {alone.seconds:6.1f} {seconds:+6.1f} s",
            f"{memory / 1e6:+5.0f} MB",
            flush=True,
        )
        return seconds if checked.status == 0 else float("inf"), memory

    seconds, memory = added("observations", _OBSERVATIONS)
    few, many = (added(f"variables_{count}", _VARIABLES.format(count=count))[0] for count in (30, 300))
    return seconds <= _MILLION_SECONDS and memory <= _MILLION_BYTES and many <= _TENFOLD * few


def scripts_in(paths: list[Path]) -> list[Path]:
    return [
        one.absolute() for path in paths for one in (sorted(path.glob("*.py")) if path.is_dir() else [path])
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "paths", nargs="*", type=Path, help="programs, or folders of them; default: generated large models"
    )
    paths = parser.parse_args().paths
    print("CPU seconds alone, and what the check adds")
    if not paths:
        with tempfile.TemporaryDirectory() as folder:
            return not scales(Path(folder))
    return not all([is_cheap(script) for script in scripts_in(paths)])  # noqa: C419 (each is printed)


if __name__ == "__main__":
    sys.exit(main())
