"""Checks for a test or a notebook."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import pytensor
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.graph.basic import Constant

from conformance._model.errors import UsageError
from conformance._model.graph import Argument, Graph, Program, Sample
from conformance._model.results import Row
from conformance._model.status import REFERENCE
from conformance._pytensor.configuration import changed_settings
from conformance._pytensor.releases import graph_inputs
from conformance._reports.explanation import explain
from conformance._runner import environment
from conformance._runner.bench import Bench
from conformance._runner.settings import DEFAULT_TIMEOUT, Settings
from conformance._sources.pickled import Pickled, detached

_NEARBY_POINTS = (0.1, 0.5)


def check_graph(
    outputs: Any,
    inputs: Mapping[Any, Any] | Iterable[Mapping[Any, Any]],
    *,
    updates: Mapping[Any, Any] | None = None,
    backends: Sequence[str] = (),
    timeout: float = DEFAULT_TIMEOUT,
) -> dict[str, str]:
    """Run a graph under every installed backend, and raise AssertionError if one diverges.

    `inputs` maps each input variable to its value; a list of such mappings is several samples.
    A backend named in `backends` must pass: declining the graph is a failure too.
    Returns the status of each backend.
    """
    __tracebackhide__ = True
    listed = list(outputs) if isinstance(outputs, list | tuple) else [outputs]
    samples = [inputs] if isinstance(inputs, Mapping) else list(inputs)
    graph = _graph(_caller(), Program([], listed, list((updates or {}).items())), samples)
    return _check([graph], backends, timeout)[graph.id]


def check_model(
    model: Any,
    points: Iterable[Mapping[str, Any]] | None = None,
    *,
    backends: Sequence[str] = (),
    timeout: float = DEFAULT_TIMEOUT,
) -> dict[str, dict[str, str]]:
    """`check_graph` for a PyMC model's log-density and its gradient.

    `points` are keyed as `model.initial_point()` is; the default is that point and two near it.
    Returns the statuses under "logp" and "dlogp".
    """
    __tracebackhide__ = True
    if not hasattr(model, "value_vars"):
        raise TypeError(f"check_model needs a pymc.Model, not {type(model).__name__}")
    points = _default_points(model) if points is None else list(points)
    if missing := {v.name for v in model.value_vars for point in points if v.name not in point}:
        raise ValueError(f"a point has no value for {', '.join(sorted(missing))}")
    samples = [{variable: point[variable.name] for variable in model.value_vars} for point in points]
    # What `pymc.compile` asks for.
    checks = "local_check_parameter_to_ninf_switch" if model.check_bounds else "local_remove_check_parameter"
    results = {"logp": model.logp(), **({"dlogp": model.dlogp()} if model.continuous_value_vars else {})}
    graphs = [
        _graph(name, Program([], [result], including=(checks,)), samples) for name, result in results.items()
    ]
    return _check(graphs, backends, timeout)


def _default_points(model: Any) -> list[Mapping[str, Any]]:
    """The initial point alone is too kind: it is mostly zeros."""
    start, rng = model.initial_point(random_seed=0), np.random.default_rng(0)

    def moved(value: np.ndarray, scale: float) -> np.ndarray:
        return (
            (value + scale * rng.normal(size=value.shape)).astype(value.dtype)
            if value.dtype.kind == "f"
            else value
        )

    return [
        start,
        *({name: moved(np.asarray(v), scale) for name, v in start.items()} for scale in _NEARBY_POINTS),
    ]


def _caller() -> str:
    frame = sys._getframe(2)
    return f"{Path(frame.f_code.co_filename).name}:{frame.f_lineno}"


def _graph(name: str, program: Program, samples: Sequence[Mapping[Any, Any]]) -> Graph:
    if not samples:
        raise ValueError("there is no sample to check")
    given = list(dict.fromkeys(variable for sample in samples for variable in sample))
    if not all(isinstance(v, pytensor.graph.Variable) for v in (*given, *program.results)):
        raise TypeError("outputs, and the keys of inputs, must be PyTensor variables")
    roots = [*graph_inputs(program.results, blockers=given), *(old for old, _ in program.updates)]
    program.inputs = list(dict.fromkeys([*given, *(v for v in roots if not isinstance(v, Constant))]))

    def argument(variable: Any, sample: Mapping[Any, Any]) -> Argument:
        if variable not in sample and not isinstance(variable, SharedVariable):
            raise ValueError(f"no value is given for the input {variable}")
        value = sample[variable] if variable in sample else variable.get_value()
        return Argument.of(variable.type.filter(value, allow_downcast=not isinstance(value, np.ndarray)))

    drawn = tuple(
        Sample(f"sample_{n}", tuple(argument(variable, sample) for variable in program.inputs))
        for n, sample in enumerate(samples, start=1)
    )
    return Graph.without_case(name, Pickled.of(detached(program)), drawn, settings=changed_settings())


def _check(graphs: list[Graph], asked: Sequence[str], timeout: float) -> dict[str, dict[str, str]]:
    __tracebackhide__ = True
    asked = [asked] if isinstance(asked, str) else asked
    try:
        settings = Settings.here(asked, timeout)
        with closing(Bench(settings, environment.default_workers())) as bench:
            found = [row for graph in graphs for row in bench.each(bench.trial(graph).row, settings.backends)]
    except UsageError as error:
        raise ValueError(str(error)) from None
    rows = sorted(found, key=lambda row: (row.case, settings.backends.index(row.backend)))
    failures = [row for row in rows if row.diverges or (row.backend in asked and _unproven(row))]
    for graph in graphs:
        own = [row for row in rows if row.case == graph.id]
        if not any(row.decided for row in own):
            failures += [row for row in own if row not in failures]
    if failures:
        statuses = ", ".join(f"{row.backend} ({row.status})" for row in failures)
        raise AssertionError("\n\n".join([f"Does not conform on {statuses}", *map(explain, failures)]))
    return {graph.id: {row.backend: row.status for row in rows if row.case == graph.id} for graph in graphs}


def _unproven(row: Row) -> bool:
    # The reference is inconclusive whenever a rewrite has stabilised the graph.
    return row.status != "pass" and row.backend != REFERENCE
