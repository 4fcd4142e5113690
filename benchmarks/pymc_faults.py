"""Plants seeded one-token faults in a copy of PyMC, and has `check` look at a small model that runs each.

Whether a fault matters is decided without the harness, by running the model with and without it: it does if
the differences between the log-densities of a few points change, or the distribution of the draws. With
`--handed-back`, the faults lie in the steps, the trace and forward sampling, and are told by closed forms.
"""

import argparse
import ast
import contextlib
import os
import pickle
import random
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from itertools import accumulate
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import scipy.stats

from benchmarks import handed_back_faults, small_models
from benchmarks.mutants.operators import Token, Tokens

_FILES = (
    *(f"distributions/{name}.py" for name in ("continuous", "discrete", "multivariate", "timeseries")),
    *(f"distributions/{name}.py" for name in ("mixture", "truncated", "censored", "transforms", "dist_math")),
    *(f"logprob/{name}.py" for name in ("transforms", "transform_value", "censoring")),
)
# PyMC has no draws of these, or wrong ones.
_NOT_DRAWN = ("Flat", "HalfFlat", "ICAR", "CAR")
_DENSITIES = """
from numpy import array
start, logp = {start}, model.compile_logp()
points = [{{k: v + 0.3 * rng.normal(size=v.shape) for k, v in start.items()}} for _ in range(4)]
densities = [float(logp(point)) for point in points]
"""
_DRAWS = "pm.sample_prior_predictive(2, model=model, random_seed=1)\n"
_FOR_EACH_DRAW = 200
_BY_STATUS = {1: "caught", 0: "MISSED", 2: "UNVERIFIED"}
_KEEPING = 'pickle.dump(({}), open(sys.argv[1], "wb"))\n'
_TRACING = """
import collections, pickle, sys, numpy, pymc, pytensor
lines, floats = collections.Counter(), set()
def tracing(frame, event, result):
    if "/pymc/" in frame.f_code.co_filename:
        lines[place := (frame.f_code.co_filename.rpartition("/pymc/")[2], frame.f_lineno)] += 1
        values = [*frame.f_locals.items(), ("return", result)] if event == "return" else ()
        for name, x in values:
            if isinstance(x, float) or (isinstance(x, numpy.ndarray) and x.dtype.kind == "f"):
                floats.add((place[0], frame.f_code.co_name, name))
        return tracing
sys.settrace(tracing if {traced} else None)
"""
_ORACLE = (
    _TRACING
    + """{model}
own = model.basic_RVs[3:] if {drawn} else []
pm.draw(own, random_seed=1)
{densities}
sys.settrace(None)
draws = pm.draw(own, 1500, random_seed=1)
"""
)


@dataclass(frozen=True)
class Fault:
    model: str
    path: str
    line: int
    token: Token


class Copy:
    def __init__(self, folder: Path) -> None:
        spec = find_spec("pymc")
        assert spec and spec.origin
        self._folder, self.package = folder, shutil.copytree(Path(spec.origin).parent, folder / "pymc")
        self.sound = cache(lambda model: self.behaviour(model, traced=True))

    def run(self, linker: str, *words: object, seconds: float = 600) -> subprocess.CompletedProcess[str]:
        path = os.pathsep.join(filter(None, [str(self._folder), os.environ.get("PYTHONPATH")]))
        variables = os.environ | {"PYTHONPATH": path, "PYTENSOR_FLAGS": f"linker={linker}"}
        command = [sys.executable, *map(str, words)]
        return subprocess.run(command, env=variables, capture_output=True, text=True, timeout=seconds)

    def _densities(self, model: str, is_sound: bool = False) -> str:
        """At the same points with a fault as without, though it may move the initial point."""
        return _DENSITIES.format(start="model.initial_point(0)" if is_sound else self.sound(model)[3])

    def behaviour(self, model: str, traced: bool = False) -> Any:
        """The lines of PyMC that it runs, its log-densities, its draws and its start. None if it raises."""
        source = small_models.source(model) if model else small_models.HEAD
        text = _ORACLE.format(
            model=source,
            densities=self._densities(model, traced),
            drawn=model not in _NOT_DRAWN,
            traced=traced,
        )
        return self.result_of("py", text + _KEEPING.format("lines, densities, draws, repr(start)"))

    def result_of(self, linker: str, text: str, seconds: float = 600) -> Any:
        result = self._folder / "behaviour.pickle"
        with contextlib.suppress(subprocess.TimeoutExpired):
            if not self.run(linker, "-c", text, result, seconds=seconds).returncode:
                return pickle.loads(result.read_bytes())
        return None

    def check(self, model: str, with_draws: bool) -> subprocess.CompletedProcess[str]:
        return self.check_program(
            small_models.source(model) + (_DRAWS if with_draws else self._densities(model)), "cvm"
        )

    def check_program(self, text: str, linker: str = "numba") -> subprocess.CompletedProcess[str]:
        (script := self._folder / "model.py").write_text(text, encoding="utf-8")
        return self.run(
            linker, "-m", "conformance", "check", script, "--own-backend", "--out", self._folder / "out"
        )


class InFormulas:
    def __init__(self, copy: Copy) -> None:
        self._copy = copy

    def faults(self, seed: int) -> Iterator[Fault]:
        """A model at random, and then a token among the lines that it runs and that every model does not."""
        rng, common = random.Random(seed), set(self._copy.sound("")[0])
        while True:
            model = rng.choice(list(small_models.MODELS))
            own = {(path, line) for path, line in self._copy.sound(model)[0] if path in _FILES}
            lines, found = own - common or own, []
            for path in sorted({path for path, _ in lines}):
                text = (self._copy.package / path).read_bytes()
                statements = (node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.stmt))
                for node in (node for node in statements if (path, node.lineno) in lines):
                    place: Any = SimpleNamespace(node=node)
                    found += [Fault(model, path, node.lineno, token) for token in Tokens(text).of(place)]
            if found:
                yield rng.choice(found)

    def outcome(self, model: str) -> str:
        found = effect(self._copy.sound(model), self._copy.behaviour(model))
        if found not in ("density", "draws"):
            return found
        return f"{_BY_STATUS[self._copy.check(model, found == 'draws').returncode]} in the {found}"


class InWhatIsHandedBack:
    def __init__(self, copy: Copy) -> None:
        self._copy = copy

    def faults(self, seed: int) -> list[Fault]:
        """A float that is computed for each draw is scaled or shifted. Other tokens there seldom matter."""
        found = []
        for model, paths in handed_back_faults.FILES.items():
            lines, floats, off, mixes = self._run(model, traced=True)
            assert mixes and not off, (model, off)
            for path in paths:
                text = (self._copy.package / path).read_bytes()
                starts = [0, *accumulate(map(len, text.splitlines(keepends=True)))]
                for line, node in _floats_in(
                    ast.parse(text), {(f, name) for p, f, name in floats if p == path}
                ):
                    start, end = (
                        starts[node.lineno - 1] + node.col_offset,
                        starts[node.end_lineno - 1] + node.end_col_offset,
                    )
                    for change in ("1.5 * ({})", "({}) + 0.5") if lines[path, line] >= _FOR_EACH_DRAW else ():
                        found.append(
                            Fault(
                                model, path, line, Token(start, end, change.format(text[start:end].decode()))
                            )
                        )
        random.Random(seed).shuffle(found)
        return found

    def outcome(self, model: str) -> str:
        if (found := self._run(model)) is None:
            return "raises or hangs"
        *_, off, mixes = found
        if not mixes:
            return "does not mix"
        if not off:
            return "harmless"
        status = self._copy.check_program(handed_back_faults.PROGRAMS[model]).returncode
        return f"{_BY_STATUS[status]} in {', '.join(dict.fromkeys(off))}"

    def _run(self, model: str, traced: bool = False) -> Any:
        text = _TRACING.format(traced=traced) + handed_back_faults.PROGRAMS[model] + handed_back_faults.ORACLE
        return self._copy.result_of(
            "numba", text + _KEEPING.format("lines, floats, off, mixes"), 600 if traced else 12
        )


def _floats_in(module: ast.Module, floats: set[tuple[str, str]]) -> Iterator[tuple[int, Any]]:
    """The expressions that are assigned to these names of these functions, or that they return."""
    for function in (node for node in ast.walk(module) if isinstance(node, ast.FunctionDef)):
        for node in ast.walk(function):
            match node:
                case ast.Assign([ast.Name(name)], value) if (function.name, name) in floats:
                    yield node.lineno, value
                case ast.Return(value) if value and (function.name, "return") in floats:
                    yield node.lineno, value
                case ast.Call(args=given):
                    named = (one for one in given if isinstance(one, ast.Name))
                    yield from ((one.lineno, one) for one in named if (function.name, one.id) in floats)


def effect(sound: Any, faulty: Any) -> str:
    if faulty is None:
        return "raises"
    if not np.isfinite(faulty[1]).all() or np.ptp(np.subtract(sound[1], faulty[1])) > 0.01:
        return "density"
    for right, got in zip(sound[2], faulty[2], strict=True):
        if right.shape != got.shape:
            return "raises"
        chances = scipy.stats.ks_2samp(right.reshape(len(right), -1), got.reshape(len(got), -1)).pvalue
        if not chances.min() > 1e-6:
            return "draws"
    return "harmless"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=40, help="of faults that matter")
    parser.add_argument(
        "--handed-back", action="store_true", help="in the steps, the trace and forward sampling"
    )
    options, counts = parser.parse_args(), Counter[str]()
    with tempfile.TemporaryDirectory() as folder:
        copy = Copy(Path(folder))
        family = InWhatIsHandedBack(copy) if options.handed_back else InFormulas(copy)
        for fault in family.faults(options.seed):
            file, token = copy.package / fault.path, fault.token
            text = file.read_bytes()
            file.write_bytes(text[: token.start] + token.replacement.encode() + text[token.end :])
            outcome = family.outcome(fault.model)
            file.write_bytes(text)
            counts[outcome.partition(" ")[0]] += 1
            change = f"{text[token.start : token.end].decode()!r} to {token.replacement!r}"
            print(f"{outcome}: {fault.model}, {fault.path}:{fault.line}, {change}", flush=True)
            if counts["caught"] + counts["MISSED"] + counts["UNVERIFIED"] == options.count:
                break
    print(f"{counts['caught']} of {options.count} faults that matter were caught. In all: {dict(counts)}")
    return counts["caught"] < (0.9 if options.handed_back else 0.95) * options.count


if __name__ == "__main__":
    sys.exit(main())
