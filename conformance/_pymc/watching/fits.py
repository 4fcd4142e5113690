"""Watches PyMC's samplers. When one returns, its own functions and its model are judged at its posterior."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import wrapt

from conformance._data.graph import Argument, Sample, Variable
from conformance._data.row import Row
from conformance._execution.quiet import quietly
from conformance._pymc import models, posterior
from conformance._pymc.joined import JOINED, values_at
from conformance._pymc.watching.hooks import hook_functions, wrapped
from conformance._pymc.watching.jaxified import Jaxified
from conformance._pymc.watching.marking import Marking
from conformance._pymc.watching.own_functions import own_gradient, own_log_density
from conformance._pymc.watching.variables import Variables
from conformance._sources.capture.functions import Functions
from conformance._sources.capture.judging import NotJudged
from conformance._sources.capture.recording import Watched, values_for
from conformance._sources.capture.records import Doing, Occasion, Owed

# A model is slow if its log-density takes Python so many seconds. Fewer points then go to the referee.
_SLOW, _POINTS_OF_SLOW = 0.005, 3
# For the variables of a model with large arrays.
_POINTS_OF_LARGE = 9
_CALLS_PASSED_ON = 3
_OF_EXTRAS = ("fit_laplace", "fit_pathfinder", "fit_blackjax_pathfinder", "fit_dadvi", "find_MAP")
Points = dict[str, posterior.Point]


@dataclass
class Fit:
    occasion: Occasion
    model: Any
    # The values of the model's shared variables that the sampler had.
    data: dict[Variable, Any] = field(default_factory=dict)
    # By function: what the sampler was handed in its place.
    handed: dict[Watched, Callable[..., Any]] = field(default_factory=dict)
    # What the sampler returned; None if it raised.
    result: Any = None
    is_variational: bool = False

    def hand_over(self) -> None:
        for watched, handed in self.handed.items():
            watched.handed = handed

    @property
    def trace(self) -> Any:
        return self.result[0] if isinstance(self.result, tuple) else self.result

    @property
    def debt(self) -> Owed:
        return Owed((0, self.occasion.key), self.occasion.line, "posterior", "log-density")


class Fits:
    def __init__(
        self, functions: Functions, marking: Marking, variables: Variables, jaxified: Jaxified
    ) -> None:
        self._functions, self._recording, self._judging = functions, functions.recording, functions.judging
        self._marking, self._variables, self._jaxified = marking, variables, jaxified
        self._open: dict[Occasion | None, Fit] = {}
        sampling, optimising = partial(self._sampling, True), partial(self._sampling, False)
        hooks: dict[str, Mapping[str, Callable[..., Any]]] = {
            "pymc.sampling.mcmc": {"sample": sampling},
            "pymc.sampling.jax": dict.fromkeys(
                ("sample_jax_nuts", "sample_numpyro_nuts", "sample_blackjax_nuts"), sampling
            ),
            "pymc.smc.sampling": {"sample_smc": sampling},
            "pymc.tuning.starting": {"find_MAP": optimising},
            "pymc_extras.inference": dict.fromkeys(_OF_EXTRAS, optimising),
        }
        for module, own in hooks.items():
            hook_functions(self._recording, module, own)
        wrapt.register_post_import_hook(self._hook_variational, "pymc.variational.inference")

    @property
    def current(self) -> Fit | None:
        return self._open.get(self._recording.thread.occasion)

    def begin(self, model: Any) -> Fit:
        occasion = self._recording.new_occasion("posterior")
        self._open[occasion] = fit = Fit(occasion, model)
        self._recording.send(fit.debt)
        return fit

    @contextlib.contextmanager
    def running(self, fit: Fit) -> Iterator[None]:
        """The program's time limit does not run meanwhile."""
        activity = self._recording.activity
        before = activity.current
        activity.set(Doing.SAMPLING)
        try:
            with self._recording.during(fit.occasion):
                yield
        finally:
            activity.set(*before)

    def end(self, fit: Fit) -> None:
        if self._open.pop(fit.occasion, None):
            fit.data = ({} if fit.model is None else models.data_of(fit.model)) | fit.data
            self._judging.soon(partial(self._judge, fit))

    def _hook_variational(self, module: Any) -> None:
        module.Inference.fit = wrapped(self._recording, module.Inference.fit, self._fitting)

    def _sampling(self, needs_jacobians: bool, original: Any, /, *args: Any, **kwargs: Any) -> Any:
        with self._marking.needing_jacobians(needs_jacobians):
            if self._recording.thread.occasion:  # as `pm.sample` calls another sampler, or starts from a fit
                return original(*args, **kwargs)
            given = (one for one in (*args, *kwargs.values()) if hasattr(type(one), "basic_RVs"))
            fit = self.begin(next(given, None) or models.current())
            try:
                with self.running(fit):
                    fit.result = original(*args, **kwargs)
            finally:
                self.end(fit)
            return fit.result

    def _fitting(self, original: Any, inference: Any, /, *args: Any, **kwargs: Any) -> Any:
        if self._recording.thread.occasion:
            return original(inference, *args, **kwargs)
        fit = self.begin(inference.approx.model)
        fit.result, fit.is_variational = inference.approx, True
        try:
            with self.running(fit):
                return original(inference, *args, **kwargs)
        finally:
            self.end(fit)

    def _judge(self, fit: Fit) -> None:
        self._judging.pay(fit.debt, partial(self._rows_of, fit))
        self._judging.conclude(fit.occasion)

    def _rows_of(self, fit: Fit) -> list[Row]:
        """The rows of its variables. On the way, its functions are given the points that count."""
        from conformance._judging.in_place import in_python
        from conformance._pymc.handed_back.fit import judge_fit

        occasion, model, used = fit.occasion, fit.model, self._used_in(fit)
        if model is None:
            raise NotJudged("the sampler was given no model")
        backend = next((watched.record.backend for watched in used if watched.about), None)
        unseen = (
            []
            if backend or fit.result is None
            else [fit.debt.row("no function of the sampler's was seen to hold it")]
        )
        fit.hand_over()
        with in_python(), models.holding(fit.data), self._recording.during(occasion):
            if not (points := self._points_of(fit, used)):
                raise NotJudged("none of its draws is finite")
            judged, judge = points | posterior.starts(model), self._variables.judge_of(model)
            if any(watched.is_large for watched in used):
                judged = posterior.most_telling(judged, _POINTS_OF_LARGE)
            totals = list(
                dict.fromkeys(one.total for watched in used for one in watched.about or () if one.total)
            )
            found = judge.judge(
                {occasion.named(name): point for name, point in judged.items()}, None, totals, backend
            )
            if fit.is_variational:
                used.append(self._watch_log_density(model))
            used += self._jaxified.gradients_of(used, fit.handed, occasion)
        fit.hand_over()
        counting = {name: point for name, point in points.items() if occasion.named(name) in found.counting}
        with models.holding(fit.data):
            self._give(
                self._screened(counting, used, model) if found.seconds > _SLOW else counting, used, fit
            )
            with in_python():
                own = own_gradient(_with_derived(used), model, next(iter(points.values())))
                found.opinions += judge_fit(model, fit.trace, backend, own)
        return [*unseen, *(one.row(occasion.line, "posterior") for one in found.opinions)]

    def _screened(self, points: Points, functions: list[Watched], model: Any) -> Points:
        """The most telling, and the first few others at which a function of the sampler's is not finite."""
        chosen, odd = posterior.most_telling(points, _POINTS_OF_SLOW), []
        for watched in _with_derived(functions):
            if (
                watched.program
                and (watched.handed or watched.function)
                and "draws" not in watched.record.roles
            ):
                observer = watched.observer(watched.program)
                for name, values in _values_at(points, watched, model):
                    with quietly():
                        outcome = observer.observe(Sample(name, tuple(map(Argument.of, values)), calls=1))
                    odd += [] if outcome.is_finite or name in chosen else [name]
        return chosen | {name: points[name] for name in list(dict.fromkeys(odd))[:_POINTS_OF_SLOW]}

    def _watch_log_density(self, model: Any) -> Watched:
        """A variational step is random. So its log-density is also checked alone, where the fit ended."""
        with self._recording.unwatched(False):  # so that it is marked, and its gradient too
            program = models.log_density_program(model)
        return self._functions.watch(program, None)

    def _used_in(self, fit: Fit) -> list[Watched]:
        """The functions that the sampler made, was handed, or called in any process."""
        called = filter(None, map(self._recording.made.get, self._recording.calls.keys(fit.occasion)))
        everything = dict.fromkeys([*self._recording.kept[fit.occasion], *fit.handed, *called])
        return [
            watched for watched in everything if watched.record.backend and watched.record.only_on is None
        ]

    def _points_of(self, fit: Fit, used: list[Watched]) -> Points:
        model, result = fit.model, fit.trace
        if result is None:
            return {"initial": model.initial_point(0)}
        if fit.is_variational:
            return posterior.points_of_fit(model, result)
        if isinstance(result, dict) and "posterior" not in result:
            return posterior.points_of_optimum(model, result)
        # After one of several steps has stored the log-density, the next moves the draw on.
        blocks = (JOINED[v].shapes for watched in used for v in watched.inputs if v in JOINED)
        return posterior.points_of(
            model,
            result,
            all(len(block) == len(model.value_vars) for block in blocks),
            own_log_density(used, model),
        )

    def _give(self, points: Mapping[str, posterior.Point], functions: list[Watched], fit: Fit) -> None:
        occasion = fit.occasion
        for watched in _with_derived(functions):
            for name, values in _values_at(points, watched, fit.model):
                self._recording.record(watched, occasion, name, values)
        # What is no graph of the model's variables, as the gradient of a variational step, gets the calls.
        given = set(self._recording.calls.keys(occasion))
        for function in functions:
            if waiting := [derived for derived in function.derived if derived.key not in given]:
                for sample in self._recording.calls.samples(function.key, occasion)[0][:_CALLS_PASSED_ON]:
                    name = sample.name.rpartition(":")[2]
                    self._recording.pass_on(function, occasion, name, sample.fresh(), waiting, tried=True)


def _with_derived(functions: list[Watched]) -> list[Watched]:
    return list(dict.fromkeys(one for function in functions for one in (function, *function.derived)))


def _values_at(
    points: Mapping[str, posterior.Point], watched: Watched, model: Any
) -> Iterator[tuple[str, list[Any]]]:
    """Nothing for a graph that takes anything but the model's variables and shared ones."""
    for name, point in points.items():
        if (known := values_at(point, watched.inputs, model)) and (
            values := values_for(watched, known)
        ) is not None:
            yield name, values
