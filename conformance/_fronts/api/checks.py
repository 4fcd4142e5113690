"""Checks for a test or a notebook."""

import sys
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pytensor
from msgspec import structs
from pytensor.compile.mode import get_mode
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.graph.basic import Constant

from conformance._data.errors import UsageError
from conformance._data.graph import Argument, Graph, Program, Sample
from conformance._data.results import FORMAT, Results, Run
from conformance._data.row import Row
from conformance._data.status import REFERENCE
from conformance._execution.adapters.registry import STANDARD, backend_named, why_absent
from conformance._execution.calling import Caller, Observer
from conformance._execution.graphs.compiled import backend_of
from conformance._execution.graphs.configuration import changed_settings
from conformance._execution.graphs.pickled import Alive, Pickled, detached
from conformance._execution.graphs.releases import graph_inputs
from conformance._execution.rewriting import mode_for
from conformance._fronts.examination.examining import Examination
from conformance._judging.in_place import in_python, judged_in_place, leaving_global_streams
from conformance._judging.trial import Imitations
from conformance._pymc import display, models, posterior
from conformance._pymc.answer import Answer
from conformance._pymc.blames import has_unblamed_fault, without_echoes
from conformance._pymc.handed_back.fit import judge_fit
from conformance._pymc.variables.model import ModelJudge
from conformance._pymc.variables.opinions import Opinions
from conformance._pymc.variables.reading import Reader
from conformance._pymc.variables.totals import Total
from conformance._reports.explanation import explain
from conformance._runner import environment
from conformance._runner.settings import DEFAULT_TIMEOUT, Settings

_NEARBY_POINTS = (0.1, 0.5)
# By the sample's name, the value of each input.
Samples = Mapping[str, Mapping[Any, Any]]


class ModelVerdict(dict[str, dict[str, str]]):
    """The status of each backend, by graph. It prints as the answer, and Jupyter shows that as a table."""

    def __init__(self, rows: list[Row], answer: Answer, passed: bool) -> None:
        shown = dict.fromkeys(row.case for row in rows if row.case in ("logp", "dlogp", "draws"))
        super().__init__({name: _statuses(rows, name) for name in sorted(shown, key=len)})
        self.passed, self._answer, self._rows = passed, answer, rows

    def __str__(self) -> str:
        return str(self._answer)

    def _repr_html_(self) -> str:
        return display.for_notebook(self._answer, self._rows)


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
    named = {f"sample_{n}": sample for n, sample in enumerate(samples, start=1)}
    graph = _graph(_caller(), Program([], listed, list((updates or {}).items())), named)
    with _usage_as_value_error():
        results = _results([_for_workers(graph)], _plan(backends, timeout), backends)
    _require_conformance(results)
    return _statuses(results.results, graph.id)


def check_model(
    model: Any,
    points: Any = None,
    *,
    trace: Any = None,
    backends: Sequence[str] = (),
    timeout: float = DEFAULT_TIMEOUT,
    raises: bool = True,
) -> ModelVerdict:
    """Hold a PyMC model's variables to their laws, and `check_graph` its log-density and its gradient.

    The second argument is a trace, or points: on the natural scale, or keyed as `model.initial_point()` is.
    The default is the initial point and two near it. With a trace, the predictive draws are checked too.
    Returns the statuses under "logp" and "dlogp", and with a trace also under "draws".
    With `raises=False` it returns them on a failure too, and their attribute `passed` is False.
    """
    __tracebackhide__ = True
    if not hasattr(model, "value_vars"):
        raise TypeError(f"check_model needs a pymc.Model, not {type(model).__name__}")
    if hasattr(points, "posterior") or hasattr(points, "get_sampler_stats"):
        points, trace = None, points
    line, with_draws = _caller(), trace is not None
    has_its_data = with_draws and posterior.has_data_of(model, trace)
    named = posterior.points_of(model, trace, has_its_data) if with_draws else _points(model, points)
    with _usage_as_value_error():
        plan = _plan(backends, timeout)
        own = _listed(backends) or [_backend_in_use(trace)]
        variables, counting = _variables_of(model, named, line, own[0], with_draws)
        variables += _of_trace(model, trace, has_its_data, line, own[0]) if with_draws else []
        samples = {
            name: {v: named[name][v.name] for v in model.value_vars} for name in named if name in counting
        }
        graphs = [
            replace(
                graph,
                line=line,
                purpose=None
                if not with_draws
                else "predictive draws"
                if "draws" in graph.roles
                else "posterior",
            )
            for graph in _graphs_of(model, samples, with_draws)
        ]
        ledger = plan.ledger()
        graphs = [_judged_here(graph, own, ledger.imitations) for graph in graphs]
        results = _results(graphs, replace(plan, variables=tuple(variables)), backends, own)
    answer = Answer.of(results.results, results.causes)
    if raises:
        _require_conformance(results, [str(answer)])
    return ModelVerdict(results.results, answer, results.conclusion.passed)


def _backend_in_use(trace: Any) -> str:
    on_jax = trace is not None and posterior.was_sampled_on_jax(trace) and not why_absent("jax")
    return "jax" if on_jax else backend_of(get_mode(None))


def _variables_of(
    model: Any, points: Mapping[str, Any], line: str, backend: str, with_draws: bool
) -> tuple[list[Row], Container[str]]:
    """With the names of the points that count."""
    if not hasattr(model, "basic_RVs"):
        return [], points
    with in_python(), leaving_global_streams():
        judge, total = ModelJudge(model, Reader()), Total(model, model.logp(), None, has_jacobians=True)
        starts = posterior.starts(model) if with_draws else {}
        found = judge.judge({**points, **starts}, totals=[total], backend=backend)
        drawn = judge.judge_draws(*next(iter(points.items()))) if with_draws else []
    rows = [one.row(line, "posterior" if with_draws else None) for one in found.opinions]
    return [*rows, *(one.row(line, "predictive draws") for one in drawn)], found.counting


def _of_trace(model: Any, trace: Any, has_its_data: bool, line: str, backend: str) -> list[Row]:
    other_data = Opinions(
        "(sampler)", "", "result", backend, not_judged="the model's data are not the trace's"
    )
    with in_python(), leaving_global_streams():
        return [
            one.row(line, "posterior")
            for one in (judge_fit(model, trace, backend) if has_its_data else [other_data])
        ]


def _judged_here(graph: Graph, backends: Sequence[str], imitations: Imitations) -> Graph:
    """For the caller's own backends it is compiled in this process, with all that is registered here."""

    def compiled(name: str, program: Program) -> Observer:
        adapter, default = backend_named(name), get_mode(None)
        mode = mode_for(program, adapter, default if backend_of(default) == name else None)
        return Caller(
            program, mode, adapter, adapter.autodiff(program, mode) if program.by_autodiff else None
        )

    here = [name for name in backends if name in STANDARD and name in (graph.only_on or backends)]
    with leaving_global_streams():
        rows = [
            judged_in_place(replace(graph, own_backend=name), partial(compiled, name), imitations)
            for name in ([REFERENCE] if graph.for_all_backends else here)
        ]
    names = frozenset(sample.name for sample in graph.samples)
    return replace(
        _for_workers(graph), own_backend=backends[0], judged_rows=tuple(rows), judged_samples=names
    )


def _for_workers(graph: Graph) -> Graph:
    terms = graph.terms and _for_workers(graph.terms)
    return replace(graph, recipe=Pickled.of(graph.recipe.build()), terms=terms)


def _points(model: Any, given: Iterable[Mapping[str, Any]] | None) -> dict[str, Mapping[str, Any]]:
    points = _default_points(model) if given is None else list(given)
    names = {variable.name for variable in model.value_vars}
    unconstrain = None
    for n, point in enumerate(points):
        if missing := names - point.keys():
            if not all(rv.name in point for rv in getattr(model, "free_RVs", model.value_vars)):
                raise ValueError(f"a point has no value for {', '.join(sorted(missing))}")
            unconstrain = unconstrain or posterior.unconstraining(model)
            points[n] = unconstrain(point)
    return {f"sample_{n}": point for n, point in enumerate(points, start=1)}


def _graphs_of(model: Any, samples: Samples, with_draws: bool) -> Iterator[Graph]:
    checks, (density,) = models.parameter_checks(model), models.with_one_minibatch([model.logp()])
    is_pymc, terms = hasattr(model, "basic_RVs"), None
    if is_pymc:
        outputs, names = models.terms_of(model)
        terms = _graph("terms", Program([], outputs, including=checks), samples, variables=names)
    yield _graph(
        "logp", Program([], [density], including=checks), samples, roles=("log-density",), terms=terms
    )
    if model.continuous_value_vars:
        yield _graph(
            "dlogp",
            Program([], models.with_one_minibatch([model.dlogp()]), including=checks),
            samples,
            roles=("gradient",),
        )
    if is_pymc and model.continuous_value_vars:
        program = models.autodiff_program(model.value_vars, density)
        details = {
            "roles": ("gradient",) * len(program.wrt),
            "of_log_density": True,
            "variables": models.names_of(model.continuous_value_vars, model),
        }
        yield _graph(
            "gradient", replace(program, by_autodiff=False, including=checks), samples, only_on=(), **details
        )
        # numpyro and blackjax convert the log-density without PyMC's rewrite, and let JAX differentiate it.
        if not model.discrete_value_vars:
            yield _graph("jax.grad", program, samples, only_on=("jax",), **details)
            yield _graph(
                "logp for JAX samplers",
                Program([], [density]),
                samples,
                only_on=("jax",),
                roles=("log-density",),
            )
    if with_draws and (draws := models.predictive_draws(model)):
        few = dict(list(samples.items())[:2])
        yield _graph(
            "draws",
            Program([], draws),
            few,
            roles=("draws",) * len(draws),
            variables=models.names_of(draws, model),
        )


def _default_points(model: Any) -> list[Mapping[str, Any]]:
    """The initial point alone is too kind: it is mostly zeros."""
    start = model.initial_point(random_seed=0)
    return [start, *(posterior.nudged(start, scale, seed) for seed, scale in enumerate(_NEARBY_POINTS))]


def _caller() -> str:
    frame = sys._getframe(2)
    return f"{Path(frame.f_code.co_filename).name}:{frame.f_lineno}"


def _graph(name: str, program: Program, samples: Samples, **details: Any) -> Graph:
    if not samples:
        raise ValueError("there is no sample to check")
    given = list(dict.fromkeys(variable for sample in samples.values() for variable in sample))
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
        Sample(label, tuple(argument(variable, sample) for variable in program.inputs))
        for label, sample in samples.items()
    )
    return Graph.without_case(
        name, Alive(detached(program, own_storage=True)), drawn, settings=changed_settings(), **details
    )


@contextmanager
def _usage_as_value_error() -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise ValueError(str(error)) from None


def _plan(asked: Sequence[str], timeout: float) -> Examination:
    settings = Settings.here(_listed(asked), timeout, needs_compiler=False)
    # The ledger only names causes here: a known divergence fails as well.
    return Examination(settings, match_by_parts=False, threads=environment.default_workers())


def _results(
    graphs: list[Graph], plan: Examination, asked: Sequence[str], own: Sequence[str] = ()
) -> Results:
    backends = list(dict.fromkeys([REFERENCE, *plan.settings.backends]))
    with closing(plan.examiner()) as examiner:
        rows = [
            row
            for graph in graphs
            if graph.is_meant_for(backends)
            for row in examiner.rows(graph, [name for name in backends if graph.runs_on(name)])
        ]
    rows += map(examiner.ledger.annotate, plan.variables)
    rows = without_echoes(
        structs.replace(row, in_use=row.backend in own and not row.for_all_backends) for row in rows
    )
    run = Run(asked_for=_listed(asked), python_call=True)
    return Results(FORMAT, plan.settings.environment, rows, run, examiner.ledger.causes(rows, []))


def _listed(backends: Sequence[str]) -> list[str]:
    return [backends] if isinstance(backends, str) else list(backends)


def _require_conformance(results: Results, opening: Sequence[str] = ()) -> None:
    __tracebackhide__ = True
    if (conclusion := results.conclusion).passed:
        return
    failures = [*conclusion.wrong, *conclusion.unproven] or [
        row for row in results.results if not row.decided
    ]
    statuses = ", ".join(
        dict.fromkeys(
            f"{'every backend' if row.for_all_backends else row.backend} ({row.status})" for row in failures
        )
    )
    # The answer has told what a variable spoils.
    untold = (row for row in failures if not row.judged and (has_unblamed_fault(row) or not row.findings))
    untold = (structs.replace(row, graph=None) if row.line else row for row in untold)
    raise AssertionError("\n\n".join([*opening, f"Does not conform on {statuses}", *map(explain, untold)]))


def _statuses(rows: list[Row], graph: str) -> dict[str, str]:
    return {row.backend: row.status for row in rows if row.case == graph}
