"""Runs PyTensor's own tests for a mutant's file, until one fails that passes without the mutant."""

import ast
import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.mutants.allowance import Allowance, OutOfTime
from benchmarks.mutants.copies import Copies
from benchmarks.mutants.drawing import Mutant
from benchmarks.mutants.pytest_plugin import ORDER_VARIABLE
from benchmarks.mutants.verdicts import Fate, Verdict
from conformance._data.errors import UsageError
from conformance._history.changed.source import Function

# Where code is tested under another name than its own.
_ALSO = {
    "scalar/basic.py": ["tensor/test_math.py"],
    "scalar/math.py": ["tensor/test_math_scipy.py"],
    "tensor/math.py": ["test_rop.py"],
    "scan/op.py": ["scan/test_basic.py"],
    "tensor/rewriting/blas.py": ["tensor/test_blas.py"],
    "tensor/rewriting/fused_elemwise.py": ["link/numba/test_fused_elemwise.py"],
    "tensor/rewriting/jax.py": ["link/jax/test_subtensor.py", "link/jax/test_shape.py"],
    "tensor/random/rewriting/jax.py": ["link/jax/test_random.py"],
    "tensor/random/rewriting/numba.py": ["link/numba/test_random.py"],
    "link/numba/dispatch/elemwise.py": ["link/numba/test_fused_elemwise.py"],
    "link/numba/dispatch/vectorize_codegen.py": [
        f"link/numba/test_{name}.py" for name in ("elemwise", "fused_elemwise", "blockwise", "random")
    ],
}


def files_for(path: str, tests: Path) -> list[Path]:
    """The test file of the same name; failing that, the file or folder of the nearest package."""
    parts = [part for part in Path(path).with_suffix("").parts if part != "dispatch"]
    nearest = []
    for depth in range(len(parts), 0, -1):
        *above, name = parts[:depth]
        folder = tests.joinpath(*above)
        nearest += [folder / f"test_{name}" / f"test_{parts[-1]}.py", folder / f"test_{name}.py"]
        nearest += [folder / f"test_{name}", folder / name]
    own = next((place for place in nearest if place.exists()), tests)
    also = [tests / name for name in _ALSO.get(path, ()) if (tests / name).exists()]
    return also if also and own.is_dir() else [own, *also]


class TheirTests:
    def __init__(self, copies: Copies, compiled: Path) -> None:
        """`compiled` is kept between runs, as a developer's compile directory is."""
        self._copies, self._compiled, self._failing = copies, compiled, set[str]()

    def verdict(self, mutant: Mutant, seconds: float) -> Verdict:
        copies, allowance, passed = self._copies, Allowance(seconds), set[str]()
        files = [str(file) for file in files_for(mutant.path, copies.mutated / "tests")]
        while True:
            order = {"words": _names_around(mutant), "skip": [*passed, *self._failing]}
            log, is_whole = self._run(copies.mutated, files, order, allowance, mutant.area == "numba")
            passed.update(log["passed"])
            if not log["failed"]:
                left = f", {len(log['collected']) - len(log['ended'])} not run" * (not is_whole)
                fate = Fate.SURVIVED if is_whole else Fate.OUT_OF_TIME
                return Verdict(fate, f"{len(passed)} tests passed{left}", allowance.spent)
            failed = log["failed"][0]
            if failed not in self._failing and self._passes_when_sound(failed):
                return Verdict(Fate.CAUGHT, failed, allowance.spent)
            if failed in self._failing:
                raise UsageError(f"{failed} cannot be collected, with or without the mutant")
            self._failing.add(failed)

    def _passes_when_sound(self, test: str) -> bool:
        """A file's name stands for collecting it."""
        words, wanted = ([test], "passed") if "::" in test else ([test, "--collect-only"], "collected")
        log, _ = self._run(self._copies.sound, words, {"words": [], "skip": []}, Allowance(600), False)
        return bool(log[wanted]) and not log["failed"]

    def _run(
        self, folder: Path, places: Sequence[str], order: dict, allowance: Allowance, afresh: bool
    ) -> tuple[dict[str, list[str]], bool]:
        """The tests by what happened to them, and whether pytest ended in time."""
        with tempfile.TemporaryDirectory() as scratch:
            log, orders, output = (Path(scratch, name) for name in ("log", "order", "output"))
            orders.write_text(json.dumps(order | {"log": str(log)}), encoding="utf-8")
            log.touch()
            # PyTensor's cache of Numba functions ignores the dispatch's source, and would hide a fault.
            flags = f"base_compiledir={self._compiled},numba__cache={not afresh}"
            variables = {
                ORDER_VARIABLE: str(orders),
                "PYTHONPATH": os.pathsep.join([str(folder), *sys.path]),
                "PYTENSOR_FLAGS": flags,
                **({"NUMBA_CACHE_DIR": scratch} if afresh else {}),
                **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"),
            }
            command = [sys.executable, "-m", "pytest", "-xq", "--tb=line", "--disable-plugin-autoload"]
            command += ["--override-ini=addopts=", "-pno:cacheprovider", "-pbenchmarks.mutants.pytest_plugin"]
            with output.open("wb") as sink:
                process = psutil.Popen(
                    [*command, *places],
                    cwd=folder,
                    env=os.environ | variables,
                    stdout=sink,
                    stderr=sink,
                    start_new_session=True,
                )
            is_whole = _ends_in_time(process, allowance)
            found: dict[str, list[str]] = {e: [] for e in ("collected", "began", "ended", "passed", "failed")}
            for event, test in map(json.loads, log.read_text(encoding="utf-8").splitlines()):
                found[event].append(test)
            if is_whole and not found["failed"]:
                found["failed"] = found["began"][len(found["ended"]) :]  # it crashed the process
                if not found["failed"] and process.returncode not in (0, 5):
                    raise UsageError(f"pytest fails:\n{output.read_text(errors='replace')[-2000:]}")
            return found, is_whole


def _ends_in_time(process: subprocess.Popen, allowance: Allowance) -> bool:
    def has_ended(seconds: float) -> bool:
        with suppress(psutil.TimeoutExpired):
            process.wait(seconds)
        return process.returncode is not None

    try:
        allowance.wait(process.pid, has_ended)
    except OutOfTime:
        return False
    finally:
        if process.returncode is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
    return True


def _names_around(mutant: Mutant) -> list[str]:
    """Of the file, of the classes and functions that hold the mutant, and of the Ops that those are for."""
    holders = [node for node in mutant.place.parents if isinstance(node, Function | ast.ClassDef)]
    decorators = [ast.unparse(decorator) for node in holders for decorator in node.decorator_list]
    gradient = ["grad"] * (mutant.area == "gradients")
    return [Path(mutant.path).stem, *(node.name for node in holders), *decorators, *gradient]
