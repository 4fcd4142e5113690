import json
import os
import pkgutil
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np

from conformance._data.finding import Finding
from conformance._data.graph import Argument, Graph, Program, Sample
from conformance._data.observation import Observation, Outcome, Value
from conformance._data.results import FORMAT, Environment, Results, Run
from conformance._data.row import Row
from conformance._data.status import DIVERGENCES
from conformance._execution.executor import Executor
from conformance._judging.trial import Trial
from conformance._reports import storage as stored

ROOT = Path(__file__).resolve().parent.parent
PLANTED = ROOT / "tests" / "planted"
FAULTS = PLANTED / "faults.py"
HARNESS = [sys.executable, "-m", "conformance"]


def command(words, **variables):
    return subprocess.run(
        [*map(str, words)], capture_output=True, text=True, errors="replace", env=os.environ | variables
    )


def harness(*words, **variables):
    return command([*HARNESS, *words], **variables)


def write(name, text):
    path = Path(name).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text).lstrip(), encoding="utf-8")
    return path


def rows_in(folder="reports/latest", backend=None):
    """Read as an outside check would: as plain JSON."""
    rows = json.loads(Path(folder, "results.json").read_bytes())["results"]
    if backend:
        return {row["case"]: row for row in rows if row["backend"] == backend}
    return {(row["case"], row["backend"]): row for row in rows}


def statuses(folder="reports/latest", backend=None):
    return {key: row["status"] for key, row in rows_in(folder, backend).items()}


def trial(executor, graph_id, *paths):
    from conformance._sources.catalog.selection import Selection, select

    (graph,) = select(Selection(paths, ids=[graph_id]))
    return Trial(graph.graph(), executor)


def graph_of(outputs, values, **details):
    from conformance._execution.graphs.pickled import Pickled, detached

    outputs = outputs if isinstance(outputs, list) else [outputs]
    sample = Sample("only", tuple(Argument.of(np.asarray(v, x.dtype)) for x, v in values.items()))
    program = Program(list(values), outputs, **details)
    return Graph.without_case("graph", Pickled.of(detached(program)), [sample])


def row(
    case, status="pass", backend="jax", sample="ordinary", message="", error=None, finding=None, **fields
):
    findings = (
        [Finding(sample, status, message, error=error, **finding or {})] if status in DIVERGENCES else []
    )
    return Row(case, backend, status, message=message, findings=findings, **fields)


def environment(pytensor="3.4.1", platform="linux-x86_64", jax="0.12.2"):
    return Environment(
        "3.13.0",
        platform,
        {"pytensor": pytensor, "jax": jax},
        libraries={name: name for name in ("numba", "jax", "mlx")},
    )


def run_of(rows, folder=None, pytensor="3.4.1", platform="linux-x86_64", **about):
    results = Results(FORMAT, environment(pytensor, platform), list(rows), Run(**about))
    if folder:
        stored.write(results, Path(folder))
    return results


def script(body, name="model.py"):
    """Its own lines start at line 4. It runs in Python, which has nothing to compile."""
    opening = "import os, sys\nimport numpy as np, pytensor, pytensor.tensor as pt\n"
    opening += "x, pytensor.config.mode = pt.dvector('x'), 'FAST_COMPILE'\n"
    return write(name, opening + textwrap.dedent(body).lstrip())


class InProcess(Executor):
    """The real referee and judges without workers. Python stands in for every backend, the reference too.

    `answers` changes the outcome of a backend, by its name.
    """

    def __init__(self, **answers):
        super().__init__(Path(), timeout=60)
        self.answers = answers

    def ask(self, backend, function, *arguments):
        return pkgutil.resolve_name(function)(*arguments)

    def _collect(self, backend, task, samples, unrepeated):
        header, *items = self.ask(backend, task.function, *task.arguments, samples)
        return header, {sample.name: item for sample, item in zip(samples, items, strict=False)}

    def observe(self, graph, backend, samples):
        seen, change = (
            super().observe(graph, "py", samples),
            self.answers.get(backend, lambda outcome: outcome),
        )
        return Observation(seen.compiled, {name: change(outcome) for name, outcome in seen.outcomes.items()})

    def warm_up(self, backend):
        pass


def giving(*arrays):
    return lambda _: Outcome([Value(np.array(array)) for array in arrays])


def judged_here(graph, backend="jax", **answers):
    return Trial(graph, InProcess(**answers)).row(backend)


def gradient_of(cost, values, change=lambda gradient: gradient, **details):
    """The graph of the gradient in the first input, as `check` records it."""
    import pytensor

    gradient = change(pytensor.grad(cost, next(iter(values))))
    return graph_of(gradient, values, cost=cost, wrt=(0,), **details)


def random_graph(*variables):
    """Each is a function of a generator of its own. Those of a program may well be seeded alike."""
    import pytensor

    from conformance._execution.graphs.pickled import Pickled

    generators = [pytensor.shared(np.random.default_rng(0)) for _ in variables]
    program = Program(generators, [make(rng) for make, rng in zip(variables, generators, strict=True)])
    sample = Sample("only", tuple(Argument.of(rng.get_value()) for rng in generators))
    return Graph.without_case("graph", Pickled.of(program), [sample])
